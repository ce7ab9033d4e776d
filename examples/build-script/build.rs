//! Bakes the demo level into `OUT_DIR/demo.sdfv`.

fn main() -> Result<(), shadowbake::Error> {
    shadowbake::build("../../fixtures/demo.glb")?;
    Ok(())
}
