//! The pack reader. Checksums would stop almost every input, so this edits decoded frames and seals them again.

#![no_main]

use shadowbake::format::glam::{DMat3, DVec3};
use shadowbake::format::{Field, Pack};
use xxhash_rust::xxh3::xxh3_64;

const SOUND: &[u8] = include_bytes!("../../fixtures/version-1.sdfv");

/// Overwrites bytes of a frame's content, and compresses it again.
fn edited(frame: &[u8], edits: &[(u16, u8)]) -> Vec<u8> {
    let mut plain = zstd::decode_all(frame).expect("a sound frame");
    let length = plain.len();
    edits.iter().for_each(|&(at, byte)| plain[usize::from(at) % length] = byte);
    zstd::bulk::compress(&plain, 1).expect("a valid level")
}

libfuzzer_sys::fuzz_target!(|input: (Vec<(u16, u8)>, Vec<(u16, u8)>, u8)| {
    let sound = Pack::from_bytes(SOUND).expect("the frozen pack");
    let volume = &sound.volumes()[0];
    let index = edited(&SOUND[28..volume.base.offset as usize], &input.0);
    let header = [&SOUND[..12], &(index.len() as u64).to_le_bytes(), &xxh3_64(&index).to_le_bytes()].concat();
    if let Ok(pack) = Pack::from_bytes([&header, &index, &SOUND[volume.base.offset as usize..]].concat()) {
        let _ = pack.volumes().iter().try_for_each(|volume| pack.verify(volume));
        let _ = pack.find(None, DMat3::IDENTITY).map(|fit| Field::new(&pack, fit).distance(DVec3::Y));
    }

    // A chunk, written over its old place and read through a link that vouches for it.
    let links = sound.read_links(volume, None).expect("the frozen pack");
    let mut link = links[usize::from(input.2) % links.len()];
    let frame = edited(&SOUND[link.offset as usize..][..link.frame_bytes as usize], &input.1);
    let mut bytes = SOUND.to_vec();
    bytes[link.offset as usize..].iter_mut().zip(&frame).for_each(|(old, new)| *old = *new);
    link.subtree_bytes = link.subtree_bytes - u64::from(link.frame_bytes) + frame.len() as u64;
    (link.frame_bytes, link.checksum) = (frame.len() as u32, xxh3_64(&frame));
    if let Ok(chunk) = Pack::from_bytes(bytes).and_then(|pack| pack.read_chunk(&link)) {
        for cover in (0..512).map(|cell| chunk.cover([cell % 8, cell / 8 % 8, cell / 64].into(), 3)) {
            std::hint::black_box((cover.brick.map(|at| chunk.bricks[at]), cover.sheet.map(|at| chunk.sheet(at))));
        }
    }
});
