//! What a bake learns about its inputs as it reads them: which files it depends on, and what to tell their author.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::spelling;

#[derive(Default)]
pub struct Sources {
    /// The files and folders that the result depends on.
    pub read: BTreeSet<PathBuf>,
    /// Those, and the files that the inputs name but that cast no shadow. None may be overwritten.
    pub named: BTreeSet<PathBuf>,
    /// For each glTF file.
    pub findings: BTreeMap<PathBuf, Findings>,
    pub manifest_rules: Vec<ManifestRule>,
}

/// What was noticed in one glTF file. None of it changes the pack.
#[derive(Default)]
pub struct Findings {
    /// For the pattern of each node rule.
    pub rule_uses: BTreeMap<String, RuleUse>,
    /// From `CESIUM_RTC`.
    pub centre: Option<[f64; 3]>,
    /// Why nothing in it casts, with the remedy, if that is so.
    pub why_empty: Option<String>,
}

/// What became of a node rule in one file.
pub enum RuleUse {
    Matched,
    Idle { nearest_name: Option<String> },
}

/// A node rule as a manifest has it.
pub struct ManifestRule {
    /// The manifest and the line.
    pub place: String,
    pub pattern: String,
    /// The glTF files that it applies to.
    pub files: Vec<PathBuf>,
}

impl Sources {
    pub fn depend_on(&mut self, path: &Path) {
        self.read.insert(path.into());
        self.named.insert(path.into());
    }

    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.named.extend(more.named);
        self.findings.extend(more.findings);
        self.manifest_rules.extend(more.manifest_rules);
    }

    /// One sentence for each thing that the author of the inputs should know.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        for rule in &self.manifest_rules {
            let findings = rule.files.iter().filter_map(|file| self.findings.get(file));
            if let Some(remark) = remark_if_idle(&rule.pattern, findings) {
                remarks.push(format!("{}: {remark}", rule.place));
            }
        }
        for pattern in self.patterns_from_code() {
            remarks.extend(remark_if_idle(pattern, self.findings.values()));
        }
        for (file, findings) in &self.findings {
            if let Some(why) = &findings.why_empty {
                remarks.push(format!("left out {}: {why}", file.display()));
            } else if let Some([x, y, z]) = findings.centre {
                remarks.push(format!(
                    "{} is baked in its own coordinates; place it at its CESIUM_RTC centre, {x}, {y}, {z}",
                    file.display()
                ));
            }
        }
        remarks
    }

    /// The patterns of the rules that a program put in an asset's settings itself.
    fn patterns_from_code(&self) -> BTreeSet<&String> {
        let mut patterns: BTreeSet<_> = self.findings.values().flat_map(|found| found.rule_uses.keys()).collect();
        for rule in &self.manifest_rules {
            patterns.remove(&rule.pattern);
        }
        patterns
    }
}

/// A rule is idle if it was tried, and matched in none of its files.
fn remark_if_idle<'a>(pattern: &str, findings: impl Iterator<Item = &'a Findings>) -> Option<String> {
    let mut nearest_names = Vec::new();
    for rule_use in findings.filter_map(|found| found.rule_uses.get(pattern)) {
        match rule_use {
            RuleUse::Matched => return None,
            RuleUse::Idle { nearest_name } => nearest_names.push(nearest_name.as_deref()),
        }
    }
    if nearest_names.is_empty() {
        return None;
    }
    let remedy = spelling::suggest(pattern, nearest_names.into_iter().flatten());
    Some(format!("the rule for `{pattern}` matches no node or mesh; {remedy}"))
}
