//! What the command says after a bake.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use shadowbake::format::{Pack, Printable};
use shadowbake::{Bake, Report};

use crate::info;
use crate::wording::{self, counted, some_of};

/// How many of the costliest meshes are named. `shadowbake info` has more.
const COSTS_NAMED: usize = 3;

pub fn json(pack: &Pack, report: &Report, seconds: f64) -> String {
    let empty_files: Vec<_> = report.empty_files.iter().map(|file| file.to_string_lossy()).collect();
    let mut summary = info::json(pack);
    summary["bake"] = json!({
        "written": report.written,
        "chunks_baked": report.chunks_baked,
        "empty_files": empty_files,
        "remarks": report.remarks,
        "seconds": seconds,
    });
    wording::json(&summary)
}

pub fn text(pack: &Pack, bake: &Bake, report: &Report, seconds: f64) -> String {
    let chunks = info::chunks(pack);
    let mut lines = Vec::new();
    if report.written {
        lines.push(format!("baked {} of {chunks} chunks in {seconds:.2} s", report.chunks_baked.min(chunks)));
    } else {
        lines.push("already up to date".into());
    }
    lines.extend(costliest(pack));
    lines.extend(skipped(pack));
    lines.extend(report.remarks.iter().cloned());

    let mut text = info::headline(pack, shared_unit(bake));
    for line in lines {
        text += &format!("  {}\n", Printable(line));
    }
    text
}

/// The units in a metre, if all assets agree.
fn shared_unit(bake: &Bake) -> Option<f64> {
    let first = bake.assets.first()?.settings.units_per_metre;
    bake.assets.iter().all(|asset| asset.settings.units_per_metre == first).then_some(first)
}

/// An object's name, with its asset's if the pack has several assets.
fn full_name(pack: &Pack, asset: &str, object: &str) -> String {
    // Entries are sorted by asset.
    let ends = [pack.entries().first(), pack.entries().last()];
    let is_alone = ends.into_iter().flatten().all(|entry| entry.key.asset() == asset);
    if is_alone { object.into() } else { format!("{object} in {asset}") }
}

/// The meshes with the largest shares of the whole pack.
fn costliest(pack: &Pack) -> Option<String> {
    let mut costs = BTreeMap::<_, f64>::new();
    let mut total = 0.0;
    for entry in pack.entries() {
        let bytes: f64 = info::volumes_of(pack, entry).iter().map(|volume| volume.base.subtree_bytes as f64).sum();
        total += bytes;
        for note in &entry.costs {
            let name = full_name(pack, entry.key.asset(), &note.subject);
            *costs.entry(name).or_default() += bytes * info::share_of(note);
        }
    }
    if costs.len() < 2 {
        return None;
    }
    let mut costs = Vec::from_iter(costs);
    costs.sort_by(|a, b| b.1.total_cmp(&a.1));
    let share = |(name, bytes): &(String, f64)| format!("{name} ({:.0}%)", 100.0 * bytes / total);
    let shares: Vec<_> = costs.iter().take(COSTS_NAMED).map(share).collect();
    Some(format!("most space: {}", shares.join(", ")))
}

/// One line for each reason.
fn skipped(pack: &Pack) -> Vec<String> {
    let mut reasons = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in pack.entries() {
        for note in &entry.skipped {
            reasons.entry(&note.text).or_default().insert(full_name(pack, entry.key.asset(), &note.subject));
        }
    }
    let mut lines = Vec::new();
    for (reason, names) in reasons {
        let names = Vec::from_iter(names);
        lines.push(format!("skipped {} ({}): {reason}", counted(names.len() as u64, "object"), some_of(&names)));
    }
    if !lines.is_empty() {
        lines
            .push("to overrule a name or an animation, set shadow_cast on the node; for glass, on the material".into());
    }
    lines
}
