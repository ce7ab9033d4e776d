//! Lists of numbers, as they are typed in flags and in files of points.

/// Finite numbers with commas or spaces between them.
pub fn list(text: &str) -> Result<Vec<f64>, String> {
    let words = text.split(|letter: char| letter == ',' || letter.is_whitespace());
    words.filter(|word| !word.is_empty()).map(finite).collect()
}

/// Exactly `N` of them.
pub fn tuple<const N: usize>(text: &str) -> Result<[f64; N], String> {
    list(text)?.try_into().map_err(|found: Vec<_>| format!("{N} numbers are needed, not {}", found.len()))
}

fn finite(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err(format!("\"{}\" is not a number", word.escape_debug())),
    }
}
