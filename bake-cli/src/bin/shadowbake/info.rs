//! Describes a pack, for people and for scripts.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use shadowbake::format::{Bounds, Entry, Key, Note, Pack, Printable, Volume};

use crate::wording::{bytes, counted, length};

/// The chunks below the volumes' bases.
pub fn chunks(pack: &Pack) -> u64 {
    pack.volumes().iter().map(|volume| volume.totals.chunks - 1).sum()
}

/// The distinct volumes that an entry places.
pub fn volumes_of<'a>(pack: &'a Pack, entry: &Entry) -> Vec<&'a Volume> {
    let numbers: BTreeSet<_> = entry.placements.iter().flat_map(|placement| pack.volume_numbers(placement)).collect();
    numbers.into_iter().map(|number| &pack.volumes()[number]).collect()
}

/// A mesh's share of its entry's space, which the pack stores in millionths.
pub fn share_of(cost: &Note) -> f64 {
    cost.amount as f64 / 1e6
}

fn triangles(pack: &Pack) -> u64 {
    pack.entries().iter().map(|entry| entry.triangles).fold(0, u64::saturating_add)
}

fn gpu_bytes(volumes: &[&Volume]) -> u64 {
    volumes.iter().map(|volume| volume.totals.gpu_bytes()).sum()
}

fn finest_voxel(volumes: &[&Volume]) -> f64 {
    volumes.iter().map(|volume| volume.finest_voxel()).fold(f64::INFINITY, f64::min)
}

/// The names of the placements that a game can move.
fn parts(entry: &Entry) -> Vec<&str> {
    entry.placements.iter().map(|placement| placement.name.as_str()).filter(|name| !name.is_empty()).collect()
}

/// The range of the volumes' finest voxels. A pack does not record its unit, so `units_per_metre` may be unknown.
fn voxels(volumes: &[&Volume], units_per_metre: Option<f64>) -> String {
    let units = units_per_metre.unwrap_or(1.0);
    let least = length(finest_voxel(volumes) / units);
    let most = length(volumes.iter().map(|volume| volume.finest_voxel()).fold(0.0, f64::max) / units);
    let range = if least == most { least } else { format!("{least} to {most}") };
    let caveat = if units_per_metre.is_some() { "" } else { " (at 1 unit a metre)" };
    format!("finest voxels {range}{caveat}")
}

pub fn json(pack: &Pack) -> Value {
    let volumes = Vec::from_iter(pack.volumes());
    let bounds = pack.entries().iter().map(|entry| entry.bounds).fold(Bounds::EMPTY, Bounds::union);
    json!({
        "version": pack.version(),
        "file_bytes": pack.file_bytes(),
        "gpu_bytes": gpu_bytes(&volumes),
        "triangles": triangles(pack),
        "bounds": bounds_json(bounds),
        "volumes": volumes.len(),
        "chunks": chunks(pack),
        "bricks": volumes.iter().map(|volume| volume.totals.bricks).sum::<u64>(),
        "entries": pack.entries().iter().map(|entry| entry_json(pack, entry)).collect::<Value>(),
    })
}

fn bounds_json(bounds: Bounds) -> Value {
    json!({"min": bounds.min.to_array(), "max": bounds.max.to_array()})
}

fn entry_json(pack: &Pack, entry: &Entry) -> Value {
    let volumes = volumes_of(pack, entry);
    let skip = |note: &Note| json!({"name": note.subject, "reason": note.text, "count": note.amount});
    let cost = |note: &Note| json!({"name": note.subject, "share": share_of(note)});
    json!({
        "asset": entry.key.asset(),
        "rotation": entry.key.rotation().to_array(),
        "scale": entry.key.scale().to_array(),
        "triangles": entry.triangles,
        "bounds": bounds_json(entry.bounds),
        "volumes": volumes.len(),
        "placements": entry.placements.len(),
        "parts": parts(entry),
        "finest_voxel": finest_voxel(&volumes),
        "gpu_bytes": gpu_bytes(&volumes),
        "skipped": entry.skipped.iter().map(skip).collect::<Value>(),
        "costliest": entry.costs.iter().map(cost).collect::<Value>(),
    })
}

/// One line about the whole pack.
pub fn headline(pack: &Pack, units_per_metre: Option<f64>) -> String {
    let volumes = Vec::from_iter(pack.volumes());
    format!(
        "{}: {}, {} in {}, {}; {} on disk, {} on the GPU\n",
        Printable(pack.name()),
        counted(pack.entries().len() as u64, "key"),
        counted(triangles(pack), "triangle"),
        counted(volumes.len() as u64, "volume"),
        voxels(&volumes, units_per_metre),
        bytes(pack.file_bytes()),
        bytes(gpu_bytes(&volumes)),
    )
}

pub fn text(pack: &Pack) -> String {
    let mut text = headline(pack, None);
    for entry in pack.entries() {
        text += &format!("\n{}\n", Printable(title(&entry.key)));
        for line in details(pack, entry) {
            text += &format!("  {}\n", Printable(line));
        }
    }
    text
}

fn title(key: &Key) -> String {
    if *key == Key::plain(key.asset()) {
        return key.asset().into();
    }
    format!("{} at rotation {:.3} and scale {:.3}", key.asset(), key.rotation(), key.scale())
}

fn details(pack: &Pack, entry: &Entry) -> Vec<String> {
    let volumes = volumes_of(pack, entry);
    let mut lines = vec![
        format!("{} from {:.2} to {:.2}", counted(entry.triangles, "triangle"), entry.bounds.min, entry.bounds.max),
        format!(
            "{} of {}, {}, {} on the GPU",
            counted(entry.placements.len() as u64, "placement"),
            counted(volumes.len() as u64, "volume"),
            voxels(&volumes, None),
            bytes(gpu_bytes(&volumes)),
        ),
    ];
    for part in parts(entry) {
        lines.push(format!("movable  {part}"));
    }
    for note in &entry.costs {
        lines.push(format!("{:6.1}%  {} ({})", 100.0 * share_of(note), note.subject, note.text));
    }
    for note in &entry.skipped {
        let copies = if note.amount > 1 { format!(" ×{}", note.amount) } else { String::new() };
        lines.push(format!("skipped  {}{copies}: {}", note.subject, note.text));
    }
    lines
}
