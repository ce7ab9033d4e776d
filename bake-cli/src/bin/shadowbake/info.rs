//! Describes a pack, for people and for scripts.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};
use shadowbake::format::{Bounds, Entry, Key, Note, Pack, Printable, VERSION, Volume};

use crate::wording::{bytes, counted, length};

pub fn chunks(pack: &Pack) -> u64 {
    pack.volumes().iter().map(|volume| volume.totals.chunks - 1).sum()
}

fn triangles(pack: &Pack) -> u64 {
    pack.entries().iter().fold(0, |sum, entry| sum.saturating_add(entry.triangles))
}

fn gpu_bytes<'a>(volumes: impl IntoIterator<Item = &'a Volume>) -> u64 {
    volumes.into_iter().map(|volume| volume.totals.gpu_bytes()).sum()
}

pub fn volumes_of<'a>(pack: &'a Pack, entry: &Entry) -> Vec<&'a Volume> {
    let numbers: BTreeSet<_> = entry.placements.iter().map(|placement| placement.volume as usize).collect();
    numbers.into_iter().map(|number| &pack.volumes()[number]).collect()
}

fn finest_voxel<'a>(volumes: impl IntoIterator<Item = &'a Volume>) -> f64 {
    volumes.into_iter().map(Volume::finest_voxel).fold(f64::INFINITY, f64::min)
}

fn parts(entry: &Entry) -> Vec<&str> {
    entry.placements.iter().map(|placement| placement.name.as_str()).filter(|name| !name.is_empty()).collect()
}

/// The range of the volumes' finest voxels. A pack does not record its unit, so `units_per_metre` may be unknown.
fn voxels<'a>(volumes: impl IntoIterator<Item = &'a Volume>, units_per_metre: Option<f64>) -> String {
    let sizes = volumes.into_iter().map(|volume| volume.finest_voxel() / units_per_metre.unwrap_or(1.0));
    let (least, most) = sizes.fold((f64::INFINITY, 0.0), |(least, most), size| (size.min(least), size.max(most)));
    let [least, most] = [least, most].map(length);
    let range = if least == most { least } else { format!("{least} to {most}") };
    format!("finest voxels {range}{}", if units_per_metre.is_some() { "" } else { " (at 1 unit a metre)" })
}

pub fn json(pack: &Pack) -> Value {
    let corners = |bounds: Bounds| json!({"min": bounds.min.to_array(), "max": bounds.max.to_array()});
    let entries = pack.entries().iter().map(|entry| {
        let volumes = volumes_of(pack, entry);
        let skip = |note: &Note| json!({"name": note.subject, "reason": note.text, "count": note.amount});
        let cost = |note: &Note| json!({"name": note.subject, "share": note.amount as f64 / 1e6});
        json!({
            "asset": entry.key.asset(),
            "rotation": entry.key.rotation().to_array(),
            "scale": entry.key.scale().to_array(),
            "triangles": entry.triangles,
            "bounds": corners(entry.bounds),
            "volumes": volumes.len(),
            "placements": entry.placements.len(),
            "parts": parts(entry),
            "finest_voxel": finest_voxel(volumes.iter().copied()),
            "gpu_bytes": gpu_bytes(volumes),
            "skipped": entry.skipped.iter().map(skip).collect::<Value>(),
            "costliest": entry.costs.iter().map(cost).collect::<Value>(),
        })
    });
    json!({
        "version": VERSION,
        "file_bytes": pack.file_bytes(),
        "gpu_bytes": gpu_bytes(pack.volumes()),
        "triangles": triangles(pack),
        "bounds": corners(pack.entries().iter().fold(Bounds::EMPTY, |all, entry| all.union(entry.bounds))),
        "volumes": pack.volumes().len(),
        "chunks": chunks(pack),
        "bricks": pack.volumes().iter().map(|volume| volume.totals.bricks).sum::<u64>(),
        "entries": entries.collect::<Value>(),
    })
}

pub fn headline(pack: &Pack, units_per_metre: Option<f64>) -> String {
    format!(
        "{}: {}, {} in {}, {}; {} on disk, {} on the GPU\n",
        Printable(pack.name()),
        counted(pack.entries().len(), "key"),
        counted(triangles(pack) as usize, "triangle"),
        counted(pack.volumes().len(), "volume"),
        voxels(pack.volumes(), units_per_metre),
        bytes(pack.file_bytes()),
        bytes(gpu_bytes(pack.volumes())),
    )
}

pub fn text(pack: &Pack) -> String {
    let mut text = headline(pack, None);
    for entry in pack.entries() {
        // Writing to a string cannot fail.
        let _ = describe(&mut text, pack, entry);
    }
    text
}

fn describe(text: &mut String, pack: &Pack, entry: &Entry) -> std::fmt::Result {
    let Entry { key, bounds, .. } = entry;
    write!(text, "\n{}", Printable(key.asset()))?;
    if *key != Key::plain(key.asset()) {
        write!(text, " at rotation {:.3} and scale {:.3}", key.rotation(), key.scale())?;
    }
    let volumes = volumes_of(pack, entry);
    writeln!(
        text,
        "\n  {} from {:.2} to {:.2}",
        counted(entry.triangles as usize, "triangle"),
        bounds.min,
        bounds.max
    )?;
    let placed = counted(entry.placements.len(), "placement");
    let voxels = voxels(volumes.iter().copied(), None);
    writeln!(
        text,
        "  {placed} of {}, {voxels}, {} on the GPU",
        counted(volumes.len(), "volume"),
        bytes(gpu_bytes(volumes))
    )?;
    for part in parts(entry) {
        writeln!(text, "  movable  {}", Printable(part))?;
    }
    for note in &entry.costs {
        writeln!(
            text,
            "  {:6.1}%  {} ({})",
            note.amount as f64 / 1e4,
            Printable(&note.subject),
            Printable(&note.text)
        )?;
    }
    for note in &entry.skipped {
        let copies = if note.amount > 1 { format!(" ×{}", note.amount) } else { String::new() };
        writeln!(text, "  skipped  {}{copies}: {}", Printable(&note.subject), Printable(&note.text))?;
    }
    Ok(())
}
