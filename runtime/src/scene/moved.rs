//! Where casters have come, gone or moved in one update. Shadows that pass nowhere near stay as they were.

use shadowbake_shaders::MOVED_BOXES;

use super::shapes::{Aabb, Shape};

/// Past this many changed shapes, it is not worth finding out what they leave alone.
const MOST_SHAPES: usize = 1024;

/// A few boxes that hold every change.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    boxes: [Aabb; MOVED_BOXES],
    count: usize,
    shapes: usize,
}

impl Moved {
    pub const EVERYWHERE: Self = Self { boxes: [Aabb::ZERO; MOVED_BOXES], count: 0, shapes: MOST_SHAPES + 1 };

    /// `None` if anything may have changed.
    pub fn boxes(&self) -> Option<&[Aabb]> {
        (self.shapes <= MOST_SHAPES).then(|| &self.boxes[..self.count])
    }

    /// Adds the shapes that differ between two builds of a BVH.
    pub fn add_differences(&mut self, earlier: &[Shape], later: &[Shape]) {
        for index in 0..earlier.len().max(later.len()) {
            let pair = [earlier.get(index), later.get(index)];
            if pair[0] != pair[1] {
                self.add(pair.into_iter().flatten());
            }
        }
    }

    pub fn add<'a>(&mut self, shapes: impl IntoIterator<Item = &'a Shape>) {
        for shape in shapes {
            self.shapes += 1;
            if self.shapes > MOST_SHAPES {
                return;
            }
            self.add_box(shape.world_box);
        }
    }

    /// Joins the box that then grows least, unless it is smaller alone and there is room.
    fn add_box(&mut self, added: Aabb) {
        let has_room = self.count < MOVED_BOXES;
        let growth = |held: &Aabb| held.union(added).area() - held.area();
        let nearest = self.boxes[..self.count].iter_mut().min_by(|a, b| growth(a).total_cmp(&growth(b)));
        match nearest {
            Some(held) if !has_room || growth(held) <= added.area() => *held = held.union(added),
            _ => {
                self.boxes[self.count] = added;
                self.count += 1;
            }
        }
    }
}
