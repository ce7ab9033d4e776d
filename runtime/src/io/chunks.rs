//! Answers streaming's reads: on a thread for packs that have their own bytes, and through the host for the rest.

use std::io;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use shadowbake_format::{Chunk, Error};

use super::worker::{Done, Worker, without_panics};
use crate::ready::checked_reply;
use crate::scene::PackId;
use crate::stream::{Answer, ChunkRead, MAX_READS_IN_FLIGHT};

/// Some bytes that streaming needs of a pack from [`ReadyPack::fetch`](crate::ReadyPack::fetch).
///
/// Send it to any thread or task, and [answer](ReadRequest::answer) it when the bytes come. Dropping it counts as a
/// failed read.
pub struct ReadRequest {
    pack: PackId,
    range: Range<u64>,
    /// `None` once it is answered.
    read: Option<ChunkRead>,
    answers: Sender<Answer>,
}

impl ReadRequest {
    /// The pack to read.
    pub fn pack(&self) -> PackId {
        self.pack
    }

    /// The bytes to read.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Checks and decompresses the bytes on the calling thread; a later update uploads them. After a failure the
    /// shadows there stay coarse, the host gets one [`Event::Unreadable`](crate::Event::Unreadable) for the pack, and
    /// the bytes are asked for again later.
    pub fn answer(mut self, reply: io::Result<impl AsRef<[u8]>>) {
        self.send(reply);
    }

    fn send(&mut self, reply: io::Result<impl AsRef<[u8]>>) {
        let Some(read) = self.read.take() else { return };
        let pack = &read.source.pack;
        let frame = checked_reply(pack.name(), self.range(), reply);
        let chunk = frame.and_then(|frame| pack.decode_chunk(&read.link, frame.as_ref()));
        // If the `Shadows` is gone, nobody needs the answer.
        self.answers.send(Answer { read, chunk }).ok();
    }
}

impl Drop for ReadRequest {
    fn drop(&mut self) {
        if self.read.is_some() {
            self.send(Err::<&[u8], _>(io::Error::other("a read request was dropped with no answer")));
        }
    }
}

impl std::fmt::Debug for ReadRequest {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ReadRequest").field("pack", &self.pack).field("range", &self.range).finish()
    }
}

pub struct ChunkReader {
    worker: Worker<ChunkRead, Result<Chunk, Error>>,
    host_answers: Mutex<Receiver<Answer>>,
    host_sender: Sender<Answer>,
}

impl ChunkReader {
    pub fn new(threads: bool) -> Self {
        let worker = Worker::new("shadowbake-stream", MAX_READS_IN_FLIGHT, threads, read_own_bytes);
        let (host_sender, host_answers) = channel();
        Self { worker, host_answers: host_answers.into(), host_sender }
    }

    /// Reads on the calling thread.
    pub fn read_now(read: ChunkRead) -> Answer {
        let result = without_panics(|| read_own_bytes(&read));
        answer_from(Done { job: read, result })
    }

    /// Streaming never has more of these in flight than there is room for.
    pub fn read_later(&mut self, read: ChunkRead) {
        self.worker.send(read);
    }

    pub fn ask_host(&self, read: ChunkRead) -> ReadRequest {
        let pack = read.source.pack_id;
        ReadRequest { pack, range: read.link.frame(), read: Some(read), answers: self.host_sender.clone() }
    }

    pub fn next_answer(&mut self) -> Option<Answer> {
        let host_answers = self.host_answers.get_mut().unwrap_or_else(PoisonError::into_inner);
        host_answers.try_recv().ok().or_else(|| self.worker.receive().map(answer_from))
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.worker.pump(most)
    }
}

fn read_own_bytes(read: &ChunkRead) -> Result<Chunk, Error> {
    read.source.pack.read_chunk(&read.link)
}

fn answer_from(Done { job: read, result }: Done<ChunkRead, Result<Chunk, Error>>) -> Answer {
    let chunk = result.unwrap_or_else(|message| {
        let cause = io::Error::other(format!("its reader panicked: {message}"));
        Err(Error::Io { pack: read.source.pack.name().into(), cause })
    });
    Answer { read, chunk }
}
