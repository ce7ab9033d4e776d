//! Runs a job again when its inputs change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use crate::terminal;
use crate::wording::some_of;

/// Polling works on network drives and with editors that save by renaming, where file events do not.
const INTERVAL: Duration = Duration::from_millis(150);
/// File times come from a coarser clock, so they can lag the true time by this much.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// What changes when a file is saved.
#[derive(PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

/// For each file that exists.
type Stamps = BTreeMap<PathBuf, Stamp>;

/// What one run of the job touched.
pub struct Outcome {
    /// The files that it read or looked for.
    pub read: Vec<PathBuf>,
    /// The file that it made, if it succeeded.
    pub output: Option<PathBuf>,
}

/// Runs `job`, waits for a change, says what changed, and repeats.
///
/// `list_inputs` is asked on every poll, which is how files that are added to a folder are noticed.
pub fn forever(list_inputs: impl Fn() -> Vec<PathBuf>, mut job: impl FnMut() -> Outcome) -> ! {
    let mut before = stamps(&list_inputs());
    loop {
        let started = SystemTime::now();
        let Outcome { read, output } = job();

        // Compare with the stamps from before the job, because a file may have been saved just after the job read it.
        let still_used = BTreeSet::from_iter([list_inputs(), read.clone()].concat());
        before.retain(|path, _| still_used.contains(path) || !path.exists());
        let during_job = started - CLOCK_SLACK..SystemTime::now();
        for (path, stamp) in stamps(&read) {
            // A buffer or an image that was found by this job has no earlier stamp. Its age has to tell.
            if !before.contains_key(&path) && !during_job.contains(&stamp.modified) {
                before.insert(path, stamp);
            }
        }
        if let Some(output) = &output {
            // The job's own write is no change. If the output has gone already, any stamp will differ from none.
            before.insert(output.clone(), stamp(output).unwrap_or(Stamp { modified: started, bytes: 0 }));
        }

        let watched = || stamps(&[&list_inputs(), &read, output.as_slice()].concat());
        let after = wait_for_change(&before, watched);
        report_changes(&before, &after);
        before = after;
    }
}

/// Waits until the stamps differ from `before` and then hold still, so that an exporter has finished writing.
fn wait_for_change(before: &Stamps, current: impl Fn() -> Stamps) -> Stamps {
    let mut last = current();
    let mut has_changed = last != *before;
    loop {
        sleep(INTERVAL);
        let now = current();
        if has_changed && now == last {
            return now;
        }
        has_changed |= now != last;
        last = now;
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let about = path.metadata().ok().filter(|about| about.is_file())?;
    Some(Stamp { modified: about.modified().ok()?, bytes: about.len() })
}

fn stamps(paths: &[PathBuf]) -> Stamps {
    paths.iter().filter_map(|path| Some((path.clone(), stamp(path)?))).collect()
}

fn report_changes(before: &Stamps, after: &Stamps) {
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let verb = match (before.get(path), after.get(path)) {
            (None, _) => "added",
            (_, None) => "removed",
            (old, new) if old != new => "changed",
            _ => continue,
        };
        changes.entry(verb).or_default().push(path.to_string_lossy());
    }
    for (verb, names) in changes {
        terminal::report(format_args!("{verb}: {}", some_of(&names)));
    }
}
