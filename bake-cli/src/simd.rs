//! The choice of vector instructions.

use fearless_simd::Level;

/// A cap on the vector instructions that a bake uses, for benchmarks and tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Simd {
    /// The widest that the processor has.
    #[default]
    Best,
    /// At most AVX2, on x86.
    Avx2,
    /// At most SSE4.2, on x86.
    Sse4,
    /// Plain loops. They are slow to compile, so without the `cli` feature this is the least that the target has.
    Scalar,
}

impl Simd {
    pub(crate) fn level(self) -> Level {
        let best = Level::new();
        match self {
            #[cfg(feature = "cli")]
            Self::Scalar => Level::fallback(),
            #[cfg(not(feature = "cli"))]
            Self::Scalar => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => best.as_avx2().map_or(best, Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            Self::Sse4 => best.as_sse4_2().map_or(best, Level::Sse4_2),
            _ => best,
        }
    }
}
