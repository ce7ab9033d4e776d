//! A host that reads packs itself.

use std::cell::Cell;
use std::future::ready;
use std::io;
use std::ops::Range;

use glam::DAffine3;
use shadowbake_fixtures::Gltf;
use shadowbake_runtime::{Event, Frame, Options, Pack, ReadyPack};
use shadowbake_tests::*;

use crate::*;

fn pack_bytes(triangles: &[Triangle]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    shadowbake::Bake::new(Gltf::of(triangles).save(folder.path().join("level.glb"))).unwrap().to_bytes().unwrap()
}

/// As a server answers a range request: with what it has of the range.
fn slice(file: &[u8], range: Range<u64>) -> Vec<u8> {
    file.iter().copied().take(range.end as usize).skip(range.start as usize).collect()
}

fn fetch(read: impl Fn(Range<u64>) -> io::Result<Vec<u8>>) -> Result<ReadyPack, String> {
    pollster::block_on(ReadyPack::fetch("level.sdfv", |range| ready(read(range)))).map_err(|error| error.to_string())
}

/// Answers a few reads in each frame, on another thread, until there are none.
fn serve(rig: &mut Rig, file: &[u8]) {
    wait_for("the end of streaming", || {
        rig.shadows.update(&Frame::default());
        let requests: Vec<_> = rig.shadows.read_requests().take(3).collect();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for request in requests {
                    let bytes = slice(file, request.range());
                    request.answer(Ok(bytes));
                }
            });
        });
        (rig.shadows.counters().pending_chunks == 0).then_some(())
    });
}

#[test]
fn a_fetched_pack_casts_as_the_same_file_does() {
    let file = pack_bytes(&[floor(), block()].concat());
    let mut direct = Rig::default();
    direct.place(Pack::from_bytes(file.clone()).unwrap());
    let expected = direct.sunlit(&floor_from_above(&direct), hard_sun());

    let fetched_bytes = Cell::new(0);
    let counted = |range: Range<u64>| {
        fetched_bytes.update(|bytes| bytes + range.end - range.start);
        Ok(slice(&file, range))
    };
    let mut rig = Rig::new(Options { threads: false, ..Options::default() });
    let pack = rig.shadows.load_ready(fetch(counted).unwrap());
    assert!(fetched_bytes.get() < file.len() as u64 / 4);
    rig.shadows.place(pack, None, DAffine3::IDENTITY).unwrap();
    serve(&mut rig, &file);
    let shot = floor_from_above(&rig);
    let picture = rig.sunlit(&shot, hard_sun());
    shot.assert_shadows(&picture, &block(), hard_sun(), 0.03);
    assert!(picture == expected && rig.shadows.events().count() == 0);
}

#[test]
fn a_file_that_changes_in_mid_stream_gives_one_error_and_none_of_its_chunks() {
    let file = pack_bytes(&[floor(), block()].concat());
    let other = pack_bytes(&[floor(), shapes::sphere([0.0, 2.0, 0.0], 1.0, 8)].concat());
    let mut rig = Rig::default();
    let pack = rig.shadows.load_ready(fetch(|range| Ok(slice(&file, range))).unwrap());
    rig.shadows.place(pack, None, DAffine3::IDENTITY).unwrap();
    rig.shadows.update(&Frame::default());
    let bases_alone = rig.shadows.counters().resident_bytes;
    serve(&mut rig, &other);
    assert_eq!(rig.shadows.counters().resident_bytes, bases_alone);
    let events: Vec<_> = rig.shadows.events().collect();
    assert!(matches!(&events[..], [Event::Unreadable(error)] if error.to_string().starts_with("level.sdfv: ")));
}

#[test]
fn a_wrong_reply_while_opening_is_an_error_that_names_the_pack_and_the_cause() {
    let file = pack_bytes(&block());
    let web_page = vec![b'<'; 5000];
    let errors = [
        (fetch(|_| Err(io::Error::other("404"))), "404"),
        (fetch(|_| Ok(file.clone())), "the range was ignored"),
        (fetch(|range| Ok(slice(&file[..100], range))), "cut short"),
        (fetch(|range| Ok(slice(&web_page, range))), "not a shadowbake pack"),
    ];
    for (result, cause) in errors {
        let error = result.err().unwrap();
        assert!(error.starts_with("level.sdfv: ") && error.contains(cause), "{error}");
    }
}
