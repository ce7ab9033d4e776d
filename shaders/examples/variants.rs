//! Writes every variant of every shader to a folder, so that another compiler can check them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use shadowbake_shaders::maps::{Attributes, caster};
use shadowbake_shaders::{Pass, Variant, flat, layers, library, pass};

const HOST_FIELD: &str = "fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point); }";

fn variants() -> Vec<Variant> {
    let mut variants = Vec::new();
    for switches in 0..32 {
        let [lamps, multisampled, screen_traces, soft_cones, maps] = [1, 2, 4, 8, 16].map(|bit| switches & bit != 0);
        for normals in [None, Some(false), Some(true)] {
            variants.push(Variant { lamps, multisampled, normals, screen_traces, soft_cones, maps });
        }
    }
    variants
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    let mut sources = BTreeSet::from([library(1, None), library(1, Some(HOST_FIELD)), layers()]);
    sources.extend([Attributes::default(), Attributes::ALL].map(caster));
    sources.extend([flat::SPRITES.into(), flat::flood(), flat::library(1), flat::survey(), flat::accumulate()]);
    for each in Pass::ALL {
        sources.insert(pass(each, Variant::default(), Some(HOST_FIELD)));
        sources.extend(variants().into_iter().map(|variant| pass(each, each.narrow(variant), None)));
    }
    for (number, source) in sources.iter().enumerate() {
        std::fs::write(folder.join(format!("{number}.wgsl")), source)?;
    }
    Ok(())
}
