//! Opens a pack far enough to load it: its index, and the coarsest level of each volume.

use std::io;
use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt};
use shadowbake_format::{Chunk, Error, Pack, Volume};

/// Bases that lie closer together than this are fetched in one request, with what is between them.
const MAX_GAP_BYTES: u64 = 16 << 10;
const PARALLEL_FETCHES: usize = 16;

/// A pack with its coarsest levels read and checked. Make one on any thread, so that loading it does not block.
#[derive(Clone)]
pub struct ReadyPack {
    pub(crate) pack: Pack,
    /// One for each of the pack's volumes.
    pub(crate) bases: Vec<Chunk>,
}

impl ReadyPack {
    /// Reads the base chunk of every volume.
    pub fn read(pack: Pack) -> Result<Self, Error> {
        let bases = pack.volumes().iter().map(|volume| pack.read_base(volume)).collect::<Result<_, _>>()?;
        Ok(Self { pack, bases })
    }

    /// Opens a pack whose bytes the host reads, as from an archive or over HTTP. `read` must give exactly the bytes
    /// of a range, and errors will call the pack `name`.
    ///
    /// Once the pack is loaded, its detail is asked for through
    /// [`Shadows::read_requests`](crate::Shadows::read_requests).
    pub async fn fetch<Reply>(name: &str, read: impl Fn(Range<u64>) -> Reply) -> Result<Self, Error>
    where
        Reply: Future<Output = io::Result<Vec<u8>>>,
    {
        let fetch = |range: Range<u64>| {
            let reply = read(range.clone());
            async move { checked_reply(name, range, reply.await) }
        };
        let pack = Pack::fetch(name, &fetch).await?;

        let groups: Vec<&[Volume]> = pack.volumes().chunk_by(bases_are_close).collect();
        let ranges: Vec<Range<u64>> = groups.iter().map(|group| range_of_bases(group)).collect();
        let replies = futures_util::stream::iter(ranges).map(&fetch).buffered(PARALLEL_FETCHES);
        let replies: Vec<Vec<u8>> = replies.try_collect().await?;

        let mut bases = Vec::new();
        for (group, bytes) in groups.into_iter().zip(replies) {
            for volume in group {
                let start = (volume.base.offset - group[0].base.offset) as usize;
                let frame = &bytes[start..][..volume.base.frame_bytes as usize];
                bases.push(pack.decode_base(volume, frame)?);
            }
        }
        Ok(Self { pack, bases })
    }

    /// The pack, to look at its entries.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }
}

fn bases_are_close(first: &Volume, next: &Volume) -> bool {
    next.base.offset - first.base.frame().end < MAX_GAP_BYTES
}

fn range_of_bases(volumes: &[Volume]) -> Range<u64> {
    let last = &volumes[volumes.len() - 1];
    volumes[0].base.offset..last.base.frame().end
}

/// A host's reply to a read, if it has the length that was asked for.
pub fn checked_reply<Bytes: AsRef<[u8]>>(
    pack: &str,
    range: Range<u64>,
    reply: io::Result<Bytes>,
) -> Result<Bytes, Error> {
    let unreadable = |cause| Error::Fetch { pack: pack.into(), cause };
    let bytes = reply.map_err(unreadable)?;
    let given = bytes.as_ref().len() as u64;
    if given == range.end - range.start {
        return Ok(bytes);
    }
    let reason = if given < range.end - range.start { "the file is cut short" } else { "the range was ignored" };
    Err(unreadable(io::Error::other(format!("a read of bytes {range:?} gave {given} bytes, so {reason}"))))
}
