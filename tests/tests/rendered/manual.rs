//! The manual's WGSL samples and links. Its Rust samples are doctests, which `Manual` in `src/lib.rs` lists.

use std::fs;
use std::path::{Path, PathBuf};

use shadowbake_runtime::maps::WIND_WGSL;
use shadowbake_tests::Rig;
use shadowbake_tests::canvas::Canvas;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")
}

/// Each page's file name and text.
fn pages() -> Vec<(String, String)> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(folder()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") {
            let text = fs::read_to_string(folder().join(&name)).unwrap();
            pages.push((name, text));
        }
    }
    assert!(pages.iter().any(|(name, _)| name == "runtime.md"));
    pages
}

#[test]
fn every_wgsl_sample_compiles() {
    let rig = Rig::default();
    let mut samples = 0;
    for (name, text) in pages() {
        for from_sample in text.split("```wgsl").skip(1) {
            let library = match name.as_str() {
                "2d.md" => Canvas::default().shadows.wgsl(1),
                _ => rig.shadows.wgsl(1) + WIND_WGSL,
            };
            let (sample, _) = from_sample.split_once("```").unwrap();
            // wgpu panics on an invalid module.
            rig.gpu.module(&(library + sample));
            samples += 1;
        }
    }
    assert!(samples > 0);
}

#[test]
fn every_page_with_a_rust_sample_is_a_doctest() {
    for (name, text) in pages() {
        let lists = [include_str!("../../src/lib.rs"), include_str!("../../../bevy/src/lib.rs")];
        let is_listed = lists.iter().any(|list| list.contains(&format!("docs/{name}")));
        assert!(is_listed || !text.contains("```rust"), "{name} is not listed");
        assert!(!text.contains("```rust,ignore"), "{name} has a sample that is not compiled");
    }
}

/// What a link calls a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.chars().filter(|&letter| letter.is_alphanumeric() || letter == '-' || letter == '_').collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (name, text) in pages() {
        for from_link in text.split("](").skip(1) {
            let (link, _) = from_link.split_once(')').unwrap();
            if link.contains("://") {
                continue;
            }
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = folder().join(if file.is_empty() { &name } else { file });
            assert!(path.exists(), "{name} links to {link}");
            if !heading.is_empty() {
                let target = fs::read_to_string(path).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|line| anchor(line) == heading), "{name} links to {link}");
            }
        }
    }
}
