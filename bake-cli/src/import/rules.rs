//! Matches node rules against a file's nodes and meshes, and notes the rules that match nothing.

use std::collections::{BTreeMap, BTreeSet};

use wildmatch::WildMatch;

use super::json::Json;
use super::properties::Properties;
use crate::settings::NodeRule;
use crate::sources::RuleUse;
use crate::spelling;

/// What the matching rules say of an object.
#[derive(Clone, Copy, Default)]
pub struct Ruling {
    pub properties: Properties,
    /// Whether it is a volume of its own.
    pub volume: Option<bool>,
}

struct Rule<'a> {
    written: &'a NodeRule,
    pattern: WildMatch,
    has_matched: bool,
}

pub struct Rules<'a> {
    rules: Vec<Rule<'a>>,
    names_seen: BTreeSet<String>,
}

impl<'a> Rules<'a> {
    pub fn new(rules: &'a [NodeRule]) -> Self {
        let compile = |written: &'a NodeRule| Rule {
            written,
            pattern: WildMatch::new_case_insensitive(&written.pattern),
            has_matched: false,
        };
        Self { rules: rules.iter().map(compile).collect(), names_seen: BTreeSet::new() }
    }

    /// Applies, in order, each rule that matches any of these nodes and meshes.
    pub fn apply(&mut self, objects: &[&Json]) -> Ruling {
        let mut ruling = Ruling::default();
        for rule in &mut self.rules {
            if objects.iter().any(|object| rule.pattern.matches(object.name())) {
                let NodeRule { cast, voxel_metres, volume, .. } = *rule.written;
                ruling.properties = Properties { cast, voxel_metres }.or(ruling.properties);
                ruling.volume = volume.or(ruling.volume);
                rule.has_matched = true;
            }
        }
        if self.rules.iter().any(|rule| !rule.has_matched) {
            self.names_seen.extend(objects.iter().filter_map(|object| object.given_name()).map(String::from));
        }
        ruling
    }

    /// What became of each pattern.
    pub fn into_uses(self) -> BTreeMap<String, RuleUse> {
        let mut uses = BTreeMap::new();
        for rule in self.rules {
            let pattern = rule.written.pattern.clone();
            let rule_use = if rule.has_matched {
                RuleUse::Matched
            } else {
                let nearest = spelling::nearest(&pattern, self.names_seen.iter().map(String::as_str));
                RuleUse::Idle { nearest_name: nearest.map(String::from) }
            };
            uses.insert(pattern, rule_use);
        }
        uses
    }
}
