//! Opens a pack and reads its chunks, one at a time.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use glam::DMat3;

use crate::bytes::{self, Record, record};
use crate::index::{Index, MAX_PACK_BYTES};
use crate::{
    CHUNK_CELLS, CHUNK_LEVELS, Chunk, Entry, Error, Fit, Link, Placement, Subtree, Totals, Volume, chunk, key, link,
};

/// The format version that this build writes. It reads every earlier one too.
pub const VERSION: u32 = 3;
pub(crate) const MAGIC: [u8; 4] = *b"SDFV";
/// Any conversion of line endings changes these.
pub(crate) const LINE_ENDINGS: [u8; 4] = *b"\r\n\x1a\n";
const HEADER_BYTES: u64 = 28;
/// Room for two million placements.
pub(crate) const MAX_INDEX_BYTES: usize = 256 << 20;

pub(crate) struct Header {
    pub magic: [u8; 4],
    pub version: u32,
    pub line_endings: [u8; 4],
    pub index_bytes: u64,
    pub index_checksum: u64,
}
record!(Header: magic, version, line_endings, index_bytes, index_checksum);

/// How long the file must be.
fn length_by_index(header: &Header, index: &Index) -> u64 {
    let subtrees = index.volumes.iter().map(|volume| volume.base.subtree_bytes);
    subtrees.fold(HEADER_BYTES + header.index_bytes, u64::saturating_add)
}

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// An open pack. Opening reads only the index. Clones share the source.
#[derive(Clone)]
pub struct Pack {
    name: Arc<str>,
    /// `None` if someone else fetches its bytes.
    source: Option<Arc<Mutex<dyn Source>>>,
    index: Arc<Index>,
    bytes: u64,
    version: u32,
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Pack").field(&self.name).finish()
    }
}

impl Pack {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        // Opening a pipe would wait for ever.
        let file = path.metadata().and_then(|about| {
            if about.is_file() { File::open(path) } else { Err(io::Error::other("not a regular file")) }
        });
        Self::from_reader(&name, file.map_err(|cause| Error::Io { pack: name.clone(), cause })?)
    }

    /// Opens bytes in memory, such as a `Vec<u8>` or the result of `include_bytes!`.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self, Error> {
        Self::from_reader("pack in memory", Cursor::new(bytes))
    }

    /// Opens any reader; errors will call it `name`.
    pub fn from_reader(name: &str, mut reader: impl Read + Seek + Send + 'static) -> Result<Self, Error> {
        let bytes = reader.seek(SeekFrom::End(0)).map_err(|cause| Error::Io { pack: name.into(), cause })?;
        let source: Arc<Mutex<dyn Source>> = Arc::new(Mutex::new(reader));
        let mut pack = Self { name: name.into(), source: Some(source), index: Arc::default(), bytes, version: VERSION };
        let header = pack.parse_header(&pack.read(0, HEADER_BYTES.min(bytes))?)?;
        pack.version = header.version;
        pack.index = pack.parse_index(&header, &pack.read(HEADER_BYTES, header.index_bytes)?)?;
        if length_by_index(&header, &pack.index) != bytes {
            return Err(pack.damaged(HEADER_BYTES)("the file is cut short or has bytes added"));
        }
        Ok(pack)
    }

    /// Opens a pack whose bytes someone else fetches. It cannot read its own chunks: fetch their
    /// [frames](Link::frame), and give them to [`Pack::decode_base`] and [`Pack::decode_chunk`].
    #[doc(hidden)]
    pub async fn fetch<Reply>(name: &str, fetch: impl Fn(Range<u64>) -> Reply) -> Result<Self, Error>
    where
        Reply: Future<Output = Result<Vec<u8>, Error>>,
    {
        let mut pack = Self { name: name.into(), source: None, index: Arc::default(), bytes: 0, version: VERSION };
        let start = fetch(0..HEADER_BYTES).await?;
        let header = pack.parse_header(&start)?;
        let frame = fetch(HEADER_BYTES..HEADER_BYTES + header.index_bytes).await?;
        pack.version = header.version;
        pack.index = pack.parse_index(&header, &frame)?;
        pack.bytes = length_by_index(&header, &pack.index);
        Ok(pack)
    }

    fn parse_header(&self, mut bytes: &[u8]) -> Result<Header, Error> {
        if !bytes.starts_with(&MAGIC) {
            return Err(Error::NotAPack { pack: self.name().into() });
        }
        let header = Header::take(&mut bytes).map_err(self.damaged(0))?;
        if !(1..=VERSION).contains(&header.version) {
            return Err(Error::Version { pack: self.name().into(), found: header.version });
        }
        if header.line_endings != LINE_ENDINGS {
            return Err(self.damaged(8)("it may have been treated as text, so mark *.sdfv as binary"));
        }
        if header.index_bytes > MAX_INDEX_BYTES as u64 {
            return Err(self.damaged(12)("the index is larger than the format allows"));
        }
        Ok(header)
    }

    fn parse_index(&self, header: &Header, frame: &[u8]) -> Result<Arc<Index>, Error> {
        let parse = || {
            let plain = bytes::expand(frame, header.index_checksum, MAX_INDEX_BYTES)?;
            let mut index = Index::take(&mut &plain[..], header.version)?;
            let end = length_by_index(header, &index);
            if end > MAX_PACK_BYTES {
                return Err("a volume's sizes are impossible");
            }
            let bases = index.volumes.iter_mut().map(|volume| &mut volume.base);
            link::lay_out(bases, HEADER_BYTES + header.index_bytes, end)?;
            index.validate().map(|()| Arc::new(index))
        };
        parse().map_err(self.damaged(HEADER_BYTES))
    }

    /// Whether it has a file, a reader or bytes to read its chunks from.
    #[doc(hidden)]
    pub fn has_source(&self) -> bool {
        self.source.is_some()
    }

    /// What errors call this pack.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format version that it was written in.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Its size.
    pub fn file_bytes(&self) -> u64 {
        self.bytes
    }

    /// Its bakes, in order of their keys.
    pub fn entries(&self) -> &[Entry] {
        &self.index.entries
    }

    /// The volumes that its placements refer to.
    pub fn volumes(&self) -> &[Volume] {
        &self.index.volumes
    }

    /// The positions in [`Pack::volumes`] of what one of its placements places: a volume, and any veil.
    pub fn volume_numbers(&self, placement: &Placement) -> Range<usize> {
        self.volumes()[placement.volume as usize].numbers(placement.volume)
    }

    /// The bake that best serves `asset` under `shape`, a rotation and scale. A pack of one asset needs no name.
    pub fn find(&self, asset: Option<&str>, shape: DMat3) -> Result<Fit, Error> {
        let entries = self.entries();
        let ends = entries.first().zip(entries.last()).map(|(first, last)| (first.key.asset(), last.key.asset()));
        let name = asset.or(ends.filter(|(first, last)| first == last).map(|(only, _)| only));
        name.and_then(|name| key::best_fit(entries, name, shape)).ok_or_else(|| {
            let mut names: Vec<_> = entries.iter().map(|entry| entry.key.asset()).collect();
            names.dedup();
            let more = if names.len() > 20 { ", …" } else { "" };
            names.truncate(20);
            let fault = asset.map_or("holds several assets".into(), |name| format!("has no asset \"{name}\""));
            Error::Asset { pack: self.name().into(), fault, assets: names.join(", ") + more }
        })
    }

    /// Reads a volume's base chunk.
    #[doc(hidden)]
    pub fn read_base(&self, volume: &Volume) -> Result<Chunk, Error> {
        self.decode(&volume.base, Some(volume.grid.bricks()), true)
    }

    /// Reads a chunk that another links to.
    #[doc(hidden)]
    pub fn read_chunk(&self, link: &Link) -> Result<Chunk, Error> {
        self.decode(link, None, true)
    }

    /// Decodes the frame of a volume's base chunk.
    #[doc(hidden)]
    pub fn decode_base(&self, volume: &Volume, frame: &[u8]) -> Result<Chunk, Error> {
        Chunk::decode(frame, &volume.base, Some(volume.grid.bricks()), true).map_err(self.damaged(volume.base.offset))
    }

    /// Decodes the frame of a chunk that another links to.
    #[doc(hidden)]
    pub fn decode_chunk(&self, link: &Link, frame: &[u8]) -> Result<Chunk, Error> {
        Chunk::decode(frame, link, None, true).map_err(self.damaged(link.offset))
    }

    /// Checks the frame of a volume's base, or of one of its chunks, and decodes no bricks, which is quicker.
    #[doc(hidden)]
    pub fn read_links(&self, volume: &Volume, chunk: Option<&Link>) -> Result<Vec<Link>, Error> {
        Ok(self.decode(chunk.unwrap_or(&volume.base), chunk.is_none().then(|| volume.grid.bricks()), false)?.links)
    }

    /// Copies a chunk and its descendants without decoding or checking them.
    #[doc(hidden)]
    pub fn read_subtree(&self, link: &Link) -> Result<Subtree, Error> {
        Ok(Subtree { link: *link, bytes: self.read(link.offset, link.subtree_bytes)? })
    }

    /// Checks a volume's every chunk, and its totals.
    pub fn verify(&self, volume: &Volume) -> Result<(), Error> {
        let totals = volume.base.base_totals(volume.grid.bricks()) + self.verify_below(volume, None, 0)?;
        if totals == volume.totals {
            Ok(())
        } else {
            Err(self.damaged(volume.base.offset)("a volume's totals are wrong"))
        }
    }

    fn verify_below(&self, volume: &Volume, chunk: Option<&Link>, depth: usize) -> Result<Totals, Error> {
        let subtree = |link: &Link| {
            if depth < volume.depth.into() {
                Ok(link.totals() + self.verify_below(volume, Some(link), depth + CHUNK_LEVELS)?)
            } else {
                Err(self.damaged(link.offset)("a chunk lies deeper than its volume"))
            }
        };
        let decoded = match chunk {
            Some(link) => self.read_chunk(link)?,
            None => self.read_base(volume)?,
        };
        decoded.links.iter().map(subtree).sum()
    }

    fn decode(&self, link: &Link, top_bricks: Option<usize>, with_bricks: bool) -> Result<Chunk, Error> {
        if link.frame_bytes as usize > 1024 + 2 * chunk::max_plain_bytes(top_bricks.unwrap_or(CHUNK_CELLS)) {
            return Err(self.damaged(link.offset)("a frame is larger than the format allows"));
        }
        let frame = self.read(link.offset, link.frame_bytes.into())?;
        Chunk::decode(&frame, link, top_bricks, with_bricks).map_err(self.damaged(link.offset))
    }

    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        let cut_short = || self.damaged(offset)("the file is cut short");
        if offset.saturating_add(length) > self.bytes {
            return Err(cut_short());
        }
        let Some(source) = &self.source else {
            return Err(Error::Io { pack: self.name().into(), cause: io::Error::other("only its host can read it") });
        };
        let mut bytes = vec![0; length as usize];
        let mut source = source.lock().unwrap_or_else(PoisonError::into_inner);
        match source.seek(SeekFrom::Start(offset)).and_then(|_| source.read_exact(&mut bytes)) {
            Ok(()) => Ok(bytes),
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(cut_short()),
            Err(cause) => Err(Error::Io { pack: self.name().into(), cause }),
        }
    }

    fn damaged(&self, offset: u64) -> impl Fn(&'static str) -> Error {
        move |fault| Error::Damaged { pack: self.name().into(), offset, fault }
    }
}
