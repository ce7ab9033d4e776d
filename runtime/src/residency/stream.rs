//! Asks for the most needed chunks, and installs them as they arrive.

use std::cmp::Reverse;

use shadowbake_format::{Chunk, Error, Link, Pack};
use slotmap::DenseSlotMap;

use super::demand;
use super::{Capacity, Node, NodeId, Residency, Sink};
use crate::Event;
use crate::worker::Worker;

/// Enough to fill a frame's uploads, and few enough that a turn of the camera soon reorders them.
const READS_IN_FLIGHT: usize = 256;
/// A separate copy takes the render thread about as long as this many bytes do, so it counts against the cap.
const BYTES_PER_COPY: u64 = 4096;

type Read = (NodeId, Result<Chunk, Error>);

pub struct Streamer {
    pub plan_is_stale: bool,
    reader: Worker<(NodeId, Pack, Link), Read>,
    /// Arrived when the frame's uploads were full.
    held: Option<Read>,
    /// What is wanted and not yet asked for.
    queue: Vec<(Reverse<u16>, NodeId)>,
    unreadable: Vec<NodeId>,
    evictions: Vec<NodeId>,
}

impl Streamer {
    pub fn new(threads: bool) -> Self {
        let read = |(id, pack, link): (NodeId, Pack, Link)| (id, pack.read_chunk(&link));
        let reader = Worker::new("shadowbake-stream", READS_IN_FLIGHT, threads, read);
        Self {
            plan_is_stale: true,
            reader,
            held: None,
            queue: Vec::new(),
            unreadable: Vec::new(),
            evictions: Vec::new(),
        }
    }

    /// A new pack may have what could not be read from the old one.
    pub(super) fn forgive(&mut self, nodes: &mut DenseSlotMap<NodeId, Node>) {
        self.unreadable.drain(..).for_each(|id| nodes.get_mut(id).into_iter().for_each(|node| node.busy = false));
    }
}

impl Residency {
    pub fn viewpoints_changed(&mut self) {
        self.streamer.plan_is_stale = true;
    }

    /// Chunks that are wanted and not yet resident. At least 1 until it is known that there are none.
    pub fn pending(&self) -> usize {
        let Streamer { plan_is_stale, reader, held, queue, .. } = &self.streamer;
        (queue.len() + reader.pending() + usize::from(held.is_some())).max(usize::from(*plan_is_stale))
    }

    pub fn pump(&mut self, most: usize) -> usize {
        self.streamer.reader.pump(most)
    }

    /// Keeps the highest ranks that fit, evicts the rest, and lists what is missing. Linear in the known chunks.
    pub(super) fn plan(&mut self, sink: &mut impl Sink) {
        for node in self.nodes.values_mut() {
            node.ranks = demand::ranks(node.corner, node.depth, node.levels, &self.volumes[node.volume].viewpoints);
        }
        // A chunk's first level takes all of its pages. When those run out, the chunks that have them still deepen.
        let pages = self.nodes.values().map(|node| (node.ranks[0], node.link.totals().pages as usize));
        let to_open = demand::cutoff(pages, self.pages.capacity());
        let bricks = self.nodes.values().filter(|node| node.ranks[0] >= to_open).flat_map(|node| {
            let [first, second, third] = node.link.bricks.map(usize::from);
            node.ranks.into_iter().zip([first, second - first, third - second])
        });
        let bases = self.volumes.values().map(|resident| resident.base.bricks.len()).sum::<usize>();
        let cutoff = demand::cutoff(bricks, self.bricks.capacity().saturating_sub(bases));

        let Streamer { queue, evictions, .. } = &mut self.streamer;
        queue.clear();
        for (id, node) in &mut self.nodes {
            node.wanted_levels =
                node.ranks.iter().take_while(|&&rank| rank >= cutoff && node.ranks[0] >= to_open).count();
            if node.wanted_levels < node.levels {
                evictions.push(id);
            } else if node.wanted_levels > node.levels && !node.busy {
                queue.push((Reverse(node.ranks[node.levels]), id));
            }
        }
        while let Some(id) = self.streamer.evictions.pop() {
            if let Some(levels) = self.nodes.get(id).map(|node| node.wanted_levels) {
                self.set_levels(id, levels, None, sink);
            }
        }
        self.streamer.plan_is_stale = false;
    }

    /// One frame's streaming.
    pub fn stream(&mut self, upload_cap: u64, sink: &mut impl Sink, events: &mut Vec<Event>) {
        if upload_cap == 0 {
            return;
        }
        self.install_arrivals(upload_cap, sink, events);
        if self.streamer.plan_is_stale {
            self.plan(sink);
        }
        let Streamer { queue, reader, .. } = &mut self.streamer;
        let count = reader.room().min(queue.len());
        if 0 < count && count < queue.len() {
            queue.select_nth_unstable(count);
        }
        queue[..count].sort_unstable();
        for (_, id) in queue.drain(..count) {
            if let Some(node) = self.nodes.get_mut(id) {
                let resident = &self.volumes[node.volume];
                let link = Link { offset: resident.volume.base.offset + node.link.offset, ..node.link };
                node.busy = reader.send((id, resident.pack.clone(), link));
            }
        }
    }

    fn install_arrivals(&mut self, cap: u64, sink: &mut impl Sink, events: &mut Vec<Event>) {
        // Room is kept for the words of the top grids and for the tables of evicted levels.
        let (mut spent, cap) = (0, cap - cap / 8);
        while let Some((id, read)) = self.streamer.held.take().or_else(|| self.streamer.reader.receive()) {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            let mut chunk = match read {
                Ok(chunk) => chunk,
                Err(error) => {
                    self.streamer.unreadable.push(id);
                    let reported = std::mem::replace(&mut self.volumes[node.volume].faulted, true);
                    events.extend((!reported).then_some(Event::Unreadable(error)));
                    continue;
                }
            };
            let levels = node.wanted_levels.max(node.levels);
            let bricks = node.link.bricks[..levels].last().map_or(0, |&count| usize::from(count)) - node.slots.len();
            let cost = Capacity { bricks, pages: node.link.totals().pages as usize };
            if spent > 0 && spent + cost.bytes() > cap {
                self.streamer.held = Some((id, Ok(chunk)));
                return;
            }
            (node.busy, self.streamer.plan_is_stale) = (false, true);
            if levels > node.levels
                && bricks <= self.bricks.free()
                && cost.pages - node.pages.len() <= self.pages.free()
            {
                // The children's offsets, like their parent's, count from the volume's base.
                let shift = chunk
                    .links
                    .first()
                    .map_or(0, |first| first.offset - node.link.offset - u64::from(node.link.frame_bytes));
                chunk.links.iter_mut().for_each(|link| link.offset -= shift);
                spent += cost.bytes() + BYTES_PER_COPY * self.set_levels(id, levels, Some(chunk), sink) as u64;
            }
        }
    }
}
