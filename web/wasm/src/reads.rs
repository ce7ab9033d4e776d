//! Joins requests for chunks that lie close together, since a chunk is smaller than an HTTP request is worth.

use std::io;

use shadowbake_runtime::ReadRequest;
use wasm_bindgen::prelude::*;

use crate::pack::PackHandle;

/// About what the headers of a request and its reply take.
const MAX_GAP_BYTES: u64 = 1024;

/// One range of one pack.
#[wasm_bindgen]
pub struct Read {
    /// In the order of their bytes, and never empty.
    requests: Vec<ReadRequest>,
}

/// Takes no request that it does not give, since dropping one counts as a failure.
pub fn take(mut offered: impl Iterator<Item = ReadRequest>, mut bytes: u64) -> Vec<ReadRequest> {
    let mut taken = Vec::new();
    while bytes > 0
        && let Some(request) = offered.next()
    {
        bytes = bytes.saturating_sub(request.range().end - request.range().start);
        taken.push(request);
    }
    taken
}

/// Takes and gives the most needed first.
pub fn join(requests: Vec<ReadRequest>) -> Vec<Read> {
    let mut ranked: Vec<(usize, ReadRequest)> = requests.into_iter().enumerate().collect();
    ranked.sort_unstable_by_key(|(_, request)| (request.pack(), request.range().start));
    let mut reads: Vec<(usize, Read)> = Vec::new();
    for (rank, request) in ranked {
        match reads.last_mut() {
            Some((best_rank, read)) if read.reaches(&request) => {
                *best_rank = rank.min(*best_rank);
                read.requests.push(request);
            }
            _ => reads.push((rank, Read { requests: vec![request] })),
        }
    }
    reads.sort_unstable_by_key(|(rank, _)| *rank);
    reads.into_iter().map(|(_, read)| read).collect()
}

impl Read {
    fn last(&self) -> &ReadRequest {
        &self.requests[self.requests.len() - 1]
    }

    fn reaches(&self, next: &ReadRequest) -> bool {
        next.pack() == self.last().pack() && next.range().start <= self.last().range().end + MAX_GAP_BYTES
    }
}

#[wasm_bindgen]
impl Read {
    /// Whether it is of this pack.
    pub fn is_of(&self, pack: &PackHandle) -> bool {
        self.last().pack() == pack.0
    }

    /// Its first byte.
    pub fn start(&self) -> f64 {
        self.requests[0].range().start as f64
    }

    /// The byte after its last.
    pub fn end(&self) -> f64 {
        self.last().range().end as f64
    }

    /// Gives it its bytes.
    pub fn answer(self, bytes: &[u8]) {
        let first = self.requests[0].range().start;
        for request in self.requests {
            // The runtime reports a reply that is too short.
            let offset = |byte: u64| bytes.len().min((byte - first) as usize);
            let own = &bytes[offset(request.range().start)..offset(request.range().end)];
            request.answer(Ok(own));
        }
    }

    /// Says why it has none.
    pub fn fail(self, cause: &str) {
        for request in self.requests {
            request.answer(Err::<&[u8], _>(io::Error::other(cause)));
        }
    }
}
