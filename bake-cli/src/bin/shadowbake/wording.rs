//! Numbers, lists and JSON as the command prints them.

use serde_json::Value;
use shadowbake::format::Printable;

/// A list names this many things, and counts the rest.
const LISTED: usize = 5;

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn bytes(bytes: u64) -> String {
    if bytes < 100_000 { format!("{:.1} kB", bytes as f64 / 1e3) } else { format!("{:.1} MB", bytes as f64 / 1e6) }
}

/// A length, in the unit that suits it.
pub fn length(metres: f64) -> String {
    match metres {
        ..0.0001 => format!("{:.1} µm", metres * 1e6),
        ..0.01 => format!("{:.1} mm", metres * 1e3),
        ..1.0 => format!("{:.1} cm", metres * 1e2),
        _ => format!("{metres:.1} m"),
    }
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    let first: Vec<_> = names.iter().take(LISTED).map(|name| Printable(name.as_ref()).to_string()).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// Indented JSON, in which every character that could drive a terminal is escaped.
pub fn json(value: &Value) -> String {
    let mut text = String::new();
    for letter in format!("{value:#}\n").chars() {
        // A line break within a string has been escaped already, so this one is part of the layout.
        if letter != '\n' && Printable::escapes(letter) {
            text += &format!("\\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    text
}
