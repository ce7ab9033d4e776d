//! What streaming asks the GPU to write in one frame.

use shadowbake_format::Brick;

/// Words that follow each other in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct WordRun {
    /// Where they go.
    pub first: usize,
    pub length: usize,
}

/// Writes to a buffer of words, to be done in order.
#[derive(Default)]
pub struct WordWrites {
    pub runs: Vec<WordRun>,
    /// The words of all the runs, one run after another.
    pub words: Vec<u32>,
}

impl WordWrites {
    pub(super) fn write(&mut self, first: usize, words: &[u32]) {
        self.words.extend_from_slice(words);
        match self.runs.last_mut() {
            Some(last) if last.first + last.length == first => last.length += words.len(),
            _ => self.runs.push(WordRun { first, length: words.len() }),
        }
    }

    fn clear(&mut self) {
        self.runs.clear();
        self.words.clear();
    }
}

#[derive(Default)]
pub struct Uploads {
    /// Bricks for the atlas, to be written in order, and the slot of each.
    pub bricks: Vec<Brick>,
    pub slots: Vec<u32>,
    pub pages: WordWrites,
    pub tops: WordWrites,
    /// The top grids were laid out anew, so `tops` has all of them and they may start in other places.
    pub tops_moved: bool,
}

impl Uploads {
    /// The bytes of bricks and pages.
    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.bricks[..]) + size_of_val(&self.pages.words[..])) as u64
    }

    pub fn is_empty(&self) -> bool {
        self.bytes() == 0 && self.tops.words.is_empty()
    }

    pub(super) fn write_bricks(&mut self, slots: &[u32], bricks: &[Brick]) {
        self.slots.extend_from_slice(slots);
        self.bricks.extend_from_slice(bricks);
    }

    pub(super) fn clear(&mut self) {
        self.bricks.clear();
        self.slots.clear();
        self.pages.clear();
        self.tops.clear();
        self.tops_moved = false;
    }
}
