//! Every shader is valid WGSL, by naga and by the one rule of the grammar that naga does not enforce.

mod sources;

use std::collections::BTreeSet;

use shadowbake_shaders::Variant;

/// Each shader, with each option both on and off.
fn sources() -> BTreeSet<String> {
    let all_on = Variant {
        lamps: true,
        multisampled: true,
        normals: Some(true),
        screen_traces: true,
        soft_cones: true,
        maps: true,
        reuses: true,
    };
    sources::for_variants(&[Variant::default(), all_on])
}

/// The first line that mixes operators which WGSL gives no order. A shift or a bitwise operator takes only unary
/// operands, and `&&` does not mix with `||`. Browsers refuse such a shader.
fn first_mixed_line(source: &str) -> Option<&str> {
    const ARITHMETIC: [&str; 5] = ["+", "-", "*", "/", "%"];
    const COMPARISONS: [&str; 6] = ["==", "!=", "<", ">", "<=", ">="];
    const BITWISE: [&str; 3] = ["&", "|", "^"];
    const SHIFTS: [&str; 2] = ["<<", ">>"];
    const LOGICAL: [&str; 2] = ["&&", "||"];
    let clashes = |earlier: &[&str], next: &str| {
        let Some(&last) = earlier.last() else { return false };
        let either = |kind: &[&str]| kind.contains(&last) || kind.contains(&next);
        let separated = either(&COMPARISONS) || either(&LOGICAL);
        let other_logical = earlier.iter().any(|one| LOGICAL.contains(one) && *one != next);
        (either(&BITWISE) && last != next)
            || (either(&SHIFTS) && !separated)
            || (LOGICAL.contains(&next) && other_logical)
    };
    let operators = [&ARITHMETIC[..], &COMPARISONS, &BITWISE, &SHIFTS, &LOGICAL].concat();
    source.lines().find(|line| {
        // The binary operators met so far in each open bracket. They have a space on each side.
        let mut open = vec![Vec::new()];
        for word in line.split("//").next().unwrap().split_whitespace() {
            if operators.contains(&word) {
                let earlier = open.last_mut().unwrap();
                if clashes(earlier, word) {
                    return true;
                }
                earlier.push(word);
                continue;
            }
            for character in word.chars() {
                match character {
                    '(' | '[' => open.push(Vec::new()),
                    ')' | ']' if open.len() > 1 => drop(open.pop()),
                    ',' | ';' | '=' | '{' => open.last_mut().unwrap().clear(),
                    _ => {}
                }
            }
        }
        false
    })
}

#[test]
fn every_shader_validates_with_no_optional_capability() {
    for source in sources() {
        let module =
            naga::front::wgsl::parse_str(&source).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let mut validator = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        validator.validate(&module).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    }
}

#[test]
fn no_shader_mixes_operators_without_parentheses() {
    for refused in ["a >> 1u & 3u", "a | b << 2u", "a & b | c", "a << b + c", "a && b == c || d", "f(a & 1u == 0u)"] {
        assert_eq!(first_mixed_line(refused), Some(refused));
    }
    for source in sources() {
        assert_eq!(first_mixed_line(&source), None);
    }
}
