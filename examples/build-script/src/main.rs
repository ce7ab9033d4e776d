//! Opens the pack that build.rs made. A game would hand it to `Shadows::load`.

use shadowbake_format::glam::{DMat3, DVec3};
use shadowbake_format::{Error, Field, Pack};

fn main() -> Result<(), Error> {
    let pack = Pack::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/demo.sdfv")))?;
    let height = Field::new(&pack, pack.find(None, DMat3::IDENTITY)?).distance(DVec3::new(0.0, 1.0, 3.0))?;
    println!(
        "{} triangles; a point 1 m above the street is at least {height:.2} m from them",
        pack.entries()[0].triangles
    );
    assert!((0.8..=1.0).contains(&height));
    Ok(())
}
