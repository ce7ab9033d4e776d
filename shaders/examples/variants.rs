//! Writes every variant of every shader to a folder, so that another compiler can check them.

#[path = "../tests/sources/mod.rs"]
mod sources;

use std::path::PathBuf;

use shadowbake_shaders::Variant;

fn variants() -> Vec<Variant> {
    let mut variants = Vec::new();
    for switches in 0..32 {
        let [lamps, multisampled, screen_traces, soft_cones, maps] = [1, 2, 4, 8, 16].map(|bit| switches & bit != 0);
        for normals in [None, Some(false), Some(true)] {
            variants.push(Variant { lamps, multisampled, normals, screen_traces, soft_cones, maps, reuses: true });
        }
    }
    variants
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder")?);
    for (number, source) in sources::for_variants(&variants()).iter().enumerate() {
        std::fs::write(folder.join(format!("{number}.wgsl")), source)?;
    }
    Ok(())
}
