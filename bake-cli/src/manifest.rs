//! `shadowbake.toml`: a list of inputs, with their settings.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use wildmatch::WildMatch;

use crate::asset::{self, Asset, Variant};
use crate::error::{Error, without_rust_types};
use crate::settings::{ByteSize, Cast, NodeRule};
use crate::sources::{ManifestRule, Sources};
use crate::{files, spelling};

const BACKSLASH_REMEDY: &str = "write paths with /, or put them in 'single quotes'";
/// Text that is pasted from a web page or a word processor has these in place of spaces and quotes.
const LOOKALIKES: [char; 5] = ['\u{a0}', '‘', '’', '“', '”'];

/// What a manifest asks for.
pub struct Manifest {
    pub assets: Vec<Asset>,
    pub output: Option<PathBuf>,
    pub max_size: Option<ByteSize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenManifest {
    inputs: Vec<Spanned<String>>,
    output: Option<Spanned<String>>,
    max_size: Option<ByteSize>,
    voxel: Option<f64>,
    cast: Option<Cast>,
    #[serde(alias = "units_per_meter")]
    units_per_metre: Option<f64>,
    #[serde(default)]
    node: Vec<Spanned<NodeRule>>,
    #[serde(default)]
    asset: Vec<AssetRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AssetRule {
    name: Spanned<String>,
    voxel: Option<f64>,
    cast: Option<Cast>,
    #[serde(alias = "units_per_meter")]
    units_per_metre: Option<f64>,
    #[serde(default)]
    variants: Vec<CheckedVariant>,
    #[serde(default)]
    node: Vec<Spanned<NodeRule>>,
}

/// The settings that both the top of a manifest and an asset rule can have.
struct Overrides<'a> {
    voxel: Option<f64>,
    cast: Option<Cast>,
    units_per_metre: Option<f64>,
    nodes: &'a [Spanned<NodeRule>],
}

#[derive(Deserialize)]
#[serde(try_from = "WrittenVariant")]
struct CheckedVariant(Variant);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenVariant {
    rotation: Option<Numbers>,
    scale: Option<Numbers>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number or a list of numbers")]
enum Numbers {
    One(f64),
    Several(Vec<f64>),
}

impl Numbers {
    fn as_slice(&self) -> &[f64] {
        match self {
            Self::One(number) => std::slice::from_ref(number),
            Self::Several(numbers) => numbers,
        }
    }
}

impl TryFrom<WrittenVariant> for CheckedVariant {
    type Error = String;

    fn try_from(written: WrittenVariant) -> Result<Self, String> {
        let mut variant = Variant::default();
        if let Some(numbers) = written.rotation {
            variant.rotation =
                Variant::rotation_from(numbers.as_slice()).map_err(|advice| format!("rotation: {advice}"))?;
        }
        if let Some(numbers) = written.scale {
            variant.scale = Variant::scale_from(numbers.as_slice()).map_err(|advice| format!("scale: {advice}"))?;
        }
        Ok(Self(variant))
    }
}

impl Manifest {
    /// Reads a manifest and lists its assets. Even if that fails, `sources` gets the files that were looked for.
    pub fn read(path: &Path, sources: &mut Sources) -> Result<Self, Error> {
        sources.depend_on(path);
        let text = files::read_text(path)?;
        let line_breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut reader = Reader { path, line_breaks, sources };
        let written: WrittenManifest = toml::from_str(&text).map_err(|cause| reader.explain(&cause, &text))?;

        let mut assets = Vec::new();
        for input in &written.inputs {
            assets.extend(reader.find_assets(input)?);
        }
        let WrittenManifest { voxel, cast, units_per_metre, .. } = written;
        let defaults = Overrides { voxel, cast, units_per_metre, nodes: &written.node };
        reader.apply(&defaults, assets.iter_mut().collect())?;
        for rule in &written.asset {
            reader.apply_asset_rule(rule, &mut assets)?;
        }
        let output = written.output.map(|output| reader.resolve(&output)).transpose()?;
        Ok(Self { assets, output, max_size: written.max_size })
    }
}

struct Reader<'a> {
    path: &'a Path,
    /// The offset of each.
    line_breaks: Vec<usize>,
    sources: &'a mut Sources,
}

impl Reader<'_> {
    fn line_of(&self, span: Range<usize>) -> usize {
        1 + self.line_breaks.partition_point(|&offset| offset < span.start)
    }

    fn error(&self, span: Range<usize>, problem: impl Display, remedy: impl Display) -> Error {
        Error::new(self.path, format_args!("line {}: {problem}", self.line_of(span)), remedy)
    }

    /// Adds a remedy to one of serde's or toml's messages.
    fn explain(&self, cause: &toml::de::Error, text: &str) -> Error {
        let span = cause.span().unwrap_or_default();
        let message = cause.message().trim();
        if message.starts_with("unknown ") {
            // As in: unknown field `voxle`, expected one of `inputs`, `voxel`
            let mut quoted = message.split('`').skip(1).step_by(2);
            let remedy = spelling::suggest(quoted.next().unwrap_or_default(), quoted);
            let problem = message.split_once(", expected").map_or(message, |(problem, _)| problem);
            return self.error(span, problem, remedy);
        }
        if message.contains("escape") || message.contains("unicode") {
            return self.error(span, message, BACKSLASH_REMEDY);
        }
        let line = text.lines().nth(self.line_of(span.clone()) - 1).unwrap_or_default();
        let remedy = if line.contains(LOOKALIKES) {
            "retype that line, which has a curly quote or a no-break space"
        } else {
            "correct that line"
        };
        self.error(span, without_rust_types(message), remedy)
    }

    /// Paths start from the manifest's folder.
    fn resolve(&self, written: &Spanned<String>) -> Result<PathBuf, Error> {
        if written.get_ref().contains(char::is_control) {
            return Err(self.error(written.span(), "a backslash in this path was read as an escape", BACKSLASH_REMEDY));
        }
        Ok(self.path.with_file_name(written.get_ref().replace('\\', "/")))
    }

    fn find_assets(&mut self, input: &Spanned<String>) -> Result<Vec<Asset>, Error> {
        let path = self.resolve(input)?;
        // Even if it is missing, so that `--watch` sees it come back.
        self.sources.depend_on(&path);
        if !path.exists() {
            let problem = format_args!("{} does not exist", path.display());
            return Err(self.error(input.span(), problem, "paths start from the manifest's folder"));
        }
        asset::find(&path, self.sources)
    }

    fn apply_asset_rule(&mut self, rule: &AssetRule, assets: &mut [Asset]) -> Result<(), Error> {
        let name = rule.name.get_ref().replace('\\', "/");
        let pattern = WildMatch::new_case_insensitive(&name);
        if !assets.iter().any(|asset| pattern.matches(&asset.name)) {
            let remedy = spelling::suggest(&name, assets.iter().map(|asset| asset.name.as_str()));
            return Err(self.error(rule.name.span(), format_args!("no asset is called `{name}`"), remedy));
        }
        let mut matching: Vec<_> = assets.iter_mut().filter(|asset| pattern.matches(&asset.name)).collect();
        for asset in &mut matching {
            asset.variants.extend(rule.variants.iter().map(|variant| variant.0));
        }
        let AssetRule { voxel, cast, units_per_metre, .. } = *rule;
        self.apply(&Overrides { voxel, cast, units_per_metre, nodes: &rule.node }, matching)
    }

    fn apply(&mut self, overrides: &Overrides, assets: Vec<&mut Asset>) -> Result<(), Error> {
        for rule in overrides.nodes {
            let place = format!("{}: line {}", self.path.display(), self.line_of(rule.span()));
            let files = assets.iter().map(|asset| asset.path.clone()).collect();
            self.sources.manifest_rules.push(ManifestRule { place, pattern: rule.get_ref().pattern.clone(), files });
        }
        for Asset { settings, .. } in assets {
            settings.voxel_metres = overrides.voxel.or(settings.voxel_metres);
            settings.cast = overrides.cast.unwrap_or(settings.cast);
            settings.units_per_metre = overrides.units_per_metre.unwrap_or(settings.units_per_metre);
            settings.nodes.extend(overrides.nodes.iter().map(|rule| rule.get_ref().clone()));
            settings.validate().map_err(|fault| fault.within(self.path))?;
        }
        Ok(())
    }
}
