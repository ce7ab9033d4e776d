//! `shadowbake.toml`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use wildmatch::WildMatch;

use crate::{Asset, Bake, ByteSize, Cast, Error, NodeRule, Variant, files};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    inputs: Vec<Spanned<String>>,
    output: Option<Spanned<String>>,
    max_size: Option<ByteSize>,
    voxel: Option<f64>,
    cast: Option<Cast>,
    units_per_metre: Option<f64>,
    #[serde(default)]
    node: Vec<NodeRule>,
    #[serde(default)]
    asset: Vec<AssetRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AssetRule {
    name: Spanned<String>,
    voxel: Option<f64>,
    cast: Option<Cast>,
    units_per_metre: Option<f64>,
    variants: Option<Vec<CheckedVariant>>,
    #[serde(default)]
    node: Vec<NodeRule>,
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

impl TryFrom<WrittenVariant> for CheckedVariant {
    type Error = String;

    fn try_from(written: WrittenVariant) -> Result<Self, String> {
        let list = |numbers: Option<Numbers>, default: f64| match numbers.unwrap_or(Numbers::One(default)) {
            Numbers::One(number) => vec![number],
            Numbers::Several(numbers) => numbers,
        };
        let rotation =
            Variant::rotation_from(&list(written.rotation, 0.0)).map_err(|advice| format!("rotation: {advice}"))?;
        let scale = Variant::scale_from(&list(written.scale, 1.0)).map_err(|advice| format!("scale: {advice}"))?;
        Ok(Self(Variant { rotation, scale }))
    }
}

const BACKSLASHES: &str = "write paths with /, or put them in 'single quotes'";

/// Adds a manifest's assets and settings to `bake`.
pub fn read(path: &Path, bake: &mut Bake) -> Result<(), Error> {
    let text = files::read_text(path)?;
    let at = |offset: usize, problem: &str, remedy: &str| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::new(path, format_args!("line {line}: {problem}"), remedy)
    };
    let manifest: Manifest = toml::from_str(&text).map_err(|cause| {
        let (problem, remedy) = explain(cause.message());
        at(cause.span().map_or(0, |span| span.start), problem, &remedy)
    })?;
    let resolve = |written: &Spanned<String>| match written.get_ref().contains(char::is_control) {
        true => Err(at(written.span().start, "a backslash in this path was read as an escape", BACKSLASHES)),
        false => Ok::<PathBuf, _>(path.with_file_name(written.get_ref().replace('\\', "/"))),
    };

    let first = bake.assets.len();
    for input in &manifest.inputs {
        let file = resolve(input)?;
        if !file.exists() {
            // So that `--watch` sees it come back.
            bake.depend_on(vec![file.clone()]);
            let problem = format!("{} does not exist", file.display());
            return Err(at(input.span().start, &problem, "paths start from the manifest's folder"));
        }
        bake.add_models(&file)?;
    }
    bake.output = manifest.output.as_ref().map(resolve).transpose()?.or(bake.output.take());
    bake.max_size = manifest.max_size.or(bake.max_size);
    let assets = &mut bake.assets[first..];
    let apply = |asset: &mut Asset, voxel: Option<f64>, cast: Option<Cast>, units: Option<f64>, nodes: &[NodeRule]| {
        let settings = &mut asset.settings;
        settings.voxel_metres = voxel.or(settings.voxel_metres);
        settings.cast = cast.unwrap_or(settings.cast);
        settings.units_per_metre = units.unwrap_or(settings.units_per_metre);
        settings.nodes.extend_from_slice(nodes);
        settings.validate().map_err(|fault| fault.within(path))
    };
    for asset in assets.iter_mut() {
        apply(asset, manifest.voxel, manifest.cast, manifest.units_per_metre, &manifest.node)?;
    }
    for rule in &manifest.asset {
        let name = rule.name.get_ref().replace('\\', "/");
        let pattern = WildMatch::new_case_insensitive(&name);
        if !assets.iter().any(|asset| pattern.matches(&asset.name)) {
            let remedy = suggest(&name, assets.iter().map(|asset| asset.name.as_str()));
            return Err(at(rule.name.span().start, &format!("no asset is called `{name}`"), &remedy));
        }
        for asset in assets.iter_mut().filter(|asset| pattern.matches(&asset.name)) {
            apply(asset, rule.voxel, rule.cast, rule.units_per_metre, &rule.node)?;
            asset.variants.extend(rule.variants.iter().flatten().map(|variant| variant.0));
        }
    }
    Ok(())
}

/// Splits one of serde's or toml's messages into the problem and a remedy.
fn explain(message: &str) -> (&str, String) {
    if message.starts_with("unknown ") {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let remedy = suggest(quoted.next().unwrap_or_default(), quoted);
        return (message.split(", expected").next().unwrap_or(message), remedy);
    }
    let is_escape = message.contains("escape") || message.contains("unicode");
    (message.trim(), if is_escape { BACKSLASHES } else { "correct that line" }.into())
}

fn suggest<'a>(written: &str, known: impl Iterator<Item = &'a str>) -> String {
    let likeness = |known: &str| strsim::jaro_winkler(&written.to_lowercase(), &known.to_lowercase());
    let best = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    best.map_or("remove it".into(), |best| format!("did you mean `{best}`?"))
}
