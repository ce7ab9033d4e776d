//! The pack reader.
//!
//! Checksums would stop almost every mutated file. So an input is the decoded content of one frame, after a byte that
//! says which frame of a sound pack it replaces: 0 is the index, 1 the base chunk, and the rest are the chunks below.
//! The target compresses it and gives it a matching checksum. After the byte 255 comes a whole file, read as it is.

#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;

use shadowbake::format::glam::{DMat3, UVec3};
use shadowbake::format::{CHUNK_LEVELS, Field, Link, Pack, cell_position};
use shadowbake_fuzz::{HEADER_BYTES, SOUND_PACK, sound_links};
use xxhash_rust::xxh3::xxh3_64;

static LINKS: LazyLock<Vec<Link>> = LazyLock::new(sound_links);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let frame = |content| zstd::bulk::compress(content, -5).expect("a valid level");
    match input {
        [] => {}
        [u8::MAX, file @ ..] => read_pack(file.to_vec()),
        [0, index @ ..] => read_pack(with_index(&frame(index))),
        [number, chunk @ ..] => read_chunk(usize::from(number - 1) % LINKS.len(), &frame(chunk)),
    }
});

fn with_index(frame: &[u8]) -> Vec<u8> {
    let length = (frame.len() as u64).to_le_bytes();
    let checksum = xxh3_64(frame).to_le_bytes();
    [&SOUND_PACK[..HEADER_BYTES - 16], &length, &checksum, frame, &SOUND_PACK[LINKS[0].offset as usize..]].concat()
}

fn read_pack(bytes: Vec<u8>) {
    let Ok(pack) = Pack::from_bytes(bytes) else { return };
    let _ = pack.volumes().iter().try_for_each(|volume| pack.verify(volume));
    for entry in pack.entries() {
        if let Ok(fit) = pack.find(Some(entry.key.asset()), DMat3::IDENTITY) {
            let mut field = Field::new(&pack, fit);
            for point in [entry.bounds.min, entry.bounds.centre(), entry.bounds.max] {
                let _ = field.distance(point);
            }
        }
    }
}

/// Writes a frame over a chunk, and reads it through a link that vouches for it.
fn read_chunk(number: usize, frame: &[u8]) {
    let mut link = LINKS[number];
    let mut bytes = SOUND_PACK.to_vec();
    for (old, new) in bytes[link.offset as usize..].iter_mut().zip(frame) {
        *old = *new;
    }
    link.subtree_bytes = link.subtree_bytes - u64::from(link.frame_bytes) + frame.len() as u64;
    link.frame_bytes = frame.len() as u32;
    link.checksum = xxh3_64(frame);
    let Ok(pack) = Pack::from_bytes(bytes) else { return };

    if number == 0 {
        let mut volume = pack.volumes()[0].clone();
        volume.base = link;
        if let Ok(base) = pack.read_base(&volume) {
            for &cell in &base.cells {
                black_box(&base.bricks[usize::from(cell) - 1]);
            }
            let _ = pack.verify(&volume);
        }
    } else if let Ok(chunk) = pack.read_chunk(&link) {
        for cell in 0..512 {
            let cover = chunk.cover(cell_position(cell, UVec3::splat(8)), CHUNK_LEVELS);
            black_box(cover.brick.map(|at| &chunk.bricks[at]));
            black_box(cover.sheet.map(|at| chunk.sheet(at)));
        }
    }
}
