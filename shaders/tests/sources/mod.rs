//! Lists the crate's shaders.

use std::collections::BTreeSet;

use shadowbake_shaders::maps::{Attributes, caster};
use shadowbake_shaders::{Pass, Variant, flat, layers, library, pass};

const HOST_FIELD: &str = "fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point); }";

/// Every shader, with the passes in each of these variants. The last variant also gets a host field.
pub fn for_variants(variants: &[Variant]) -> BTreeSet<String> {
    let mut sources = BTreeSet::from([library(1, None), library(3, Some(HOST_FIELD)), layers()]);
    sources.extend([Attributes::default(), Attributes::ALL].map(caster));
    sources.extend([flat::SPRITES.into(), flat::flood(), flat::library(1), flat::survey(), flat::accumulate()]);
    for each in Pass::all() {
        sources.extend(variants.iter().map(|&variant| pass(each, each.narrow(variant), None)));
        sources.extend(variants.last().map(|&variant| pass(each, variant, Some(HOST_FIELD))));
    }
    sources
}
