//! Errors from calls, and events from the background.

use shadowbake_format::Printable;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A pack cannot be read, or lacks the asset.
    #[error(transparent)]
    Pack(#[from] shadowbake_format::Error),
    /// The pack was unloaded, or the instance removed.
    #[error("that pack was unloaded, or that instance removed; load or place it again")]
    Gone,
    /// The asset has no such part, or it is detached already.
    #[error("there is no part \"{}\" to detach; `shadowbake info` lists the movable ones", Printable(.0))]
    NoPart(String),
    /// A view or a grid that the host gave cannot be used.
    #[error("{0}")]
    Input(&'static str),
}

/// Something that happened outside any call. Each is reported once.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Event {
    /// The GPU refused an allocation, so the budget was lowered.
    #[error("the GPU refused {refused_bytes} bytes for shadows; they go on with less detail")]
    OutOfMemory {
        /// The first size that was refused.
        refused_bytes: u64,
    },
    /// The coarsest levels, which must stay resident, are more than the budget.
    #[error("the coarsest shadows take {needed_bytes} bytes, which is over the budget; raise it or unload packs")]
    OverBudget {
        /// What they take.
        needed_bytes: u64,
    },
    /// The device's texture or buffer limits hold less than the budget allows.
    #[error("this device holds only {limit_bytes} bytes of shadow bricks; distant shadows have less detail")]
    DeviceLimit {
        /// The largest atlas.
        limit_bytes: u64,
    },
    /// A volume's coarsest level fits nowhere, so it casts nothing.
    #[error("{}: there is no GPU memory for a volume, so it casts nothing; unload other packs", Printable(.0))]
    VolumeDropped(String),
    /// More volumes are placed than the device's storage buffers can list, so only the nearest cast.
    #[error(
        "this device holds only {kept} placed volumes, so the nearest cast; place fewer, or raise the device's \
         `max_storage_buffer_binding_size`"
    )]
    TooManyCasters {
        /// How many of those that stand still cast.
        kept: usize,
    },
    /// The function given to [`Shadows::set_rebake`](crate::Shadows::set_rebake) panicked. The instance goes on casting
    /// through the bake that it had.
    #[error("{}: the rebake function panicked: {}; have it return `None` instead", Printable(.asset), Printable(.message))]
    RebakePanicked {
        /// The asset that it was baking.
        asset: String,
        /// The panic's message.
        message: String,
    },
    /// A chunk, or a changed pack, could not be read. What was resident stays.
    #[error(transparent)]
    Unreadable(shadowbake_format::Error),
    /// A watched pack changed, and its new shadows are in use.
    #[error("{}: reloaded", Printable(.0))]
    Reloaded(String),
}
