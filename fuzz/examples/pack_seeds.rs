//! Writes the frames of a sound pack into a folder, as seeds for the `pack` target.

use std::path::PathBuf;

use shadowbake_fuzz::{HEADER_BYTES, SOUND_PACK, sound_links};

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("the folder to write to"));
    std::fs::create_dir_all(&folder)?;
    let links = sound_links();
    let index = &SOUND_PACK[HEADER_BYTES..links[0].offset as usize];
    let chunks = links.iter().map(|link| &SOUND_PACK[link.offset as usize..][..link.frame_bytes as usize]);
    for (number, frame) in (0..u8::MAX).zip([index].into_iter().chain(chunks)) {
        std::fs::write(folder.join(format!("frame-{number}")), [vec![number], zstd::decode_all(frame)?].concat())?;
    }
    std::fs::write(folder.join("header"), [&[u8::MAX], &SOUND_PACK[..links[0].offset as usize]].concat())
}
