//! Keeps an asset open for the runtime's streaming thread, which reads by blocking.
//!
//! Bevy's readers are asynchronous and borrow their source, so a thread holds one and serves requests. Since the file
//! stays open, a pack that is replaced on disk goes on streaming until its successor has loaded.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::mpsc::{Receiver, Sender, channel};

use bevy::asset::{AssetPath, AsyncReadExt, AsyncSeekExt};
use bevy::prelude::*;
use bevy::tasks::block_on;

enum Request {
    Seek(SeekFrom),
    Read { length: usize },
}

struct Reply {
    position: u64,
    bytes: Vec<u8>,
}

pub struct AssetFile {
    requests: Sender<Request>,
    replies: Receiver<io::Result<Reply>>,
}

impl AssetFile {
    /// A failure to open it comes back from the first read.
    pub fn open(server: AssetServer, path: AssetPath<'static>) -> Self {
        let (requests, their_requests) = channel();
        let (their_replies, replies) = channel();
        std::thread::spawn(move || {
            if let Err(cause) = block_on(serve(&server, &path, their_requests, &their_replies)) {
                their_replies.send(Err(cause)).ok();
            }
        });
        Self { requests, replies }
    }

    fn ask(&self, request: Request) -> io::Result<Reply> {
        // If the thread has ended, it has left its reason.
        self.requests.send(request).ok();
        self.replies.recv().map_err(io::Error::other)?
    }
}

/// Answers until the file is dropped.
async fn serve(
    server: &AssetServer,
    path: &AssetPath<'static>,
    requests: Receiver<Request>,
    replies: &Sender<io::Result<Reply>>,
) -> io::Result<()> {
    let source = server.get_source(path.source()).map_err(io::Error::other)?;
    let mut reader = source.reader().read(path.path()).await.map_err(io::Error::other)?;
    let reader = reader.seekable().map_err(io::Error::other)?;
    for request in requests {
        let mut reply = Reply { position: 0, bytes: Vec::new() };
        let outcome = match request {
            Request::Seek(place) => reader.seek(place).await.map(|position| reply.position = position),
            Request::Read { length } => {
                reply.bytes.resize(length, 0);
                reader.read(&mut reply.bytes).await.map(|count| reply.bytes.truncate(count))
            }
        };
        replies.send(outcome.map(|()| reply)).ok();
    }
    Ok(())
}

impl Read for AssetFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Reply { bytes, .. } = self.ask(Request::Read { length: buffer.len() })?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Seek for AssetFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        Ok(self.ask(Request::Seek(place))?.position)
    }
}
