//! The last stage: the passes that are recorded into the host's encoder. They read what the GPU stage holds.

#[cfg(feature = "flat")]
pub mod flat;
#[cfg(feature = "maps")]
pub mod maps;
pub mod mask;
