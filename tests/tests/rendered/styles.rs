//! Softness, strength, tint, bands and dither.

use std::collections::BTreeSet;

use shadowbake_runtime::{Contact, Frame, Softness, Style, Sun};
use shadowbake_tests::*;

use crate::*;

fn styled(style: Style, channel: &str) -> (Vec<f32>, Vec<f32>) {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    let frame = Frame { suns: &[Sun { style, ..hard_sun() }], ..Frame::default() };
    (rig.show(&shot, frame, "show_sun(pixel)"), rig.draw(&shot, &format!("shadow_sun(pixel, 0u).{channel}")))
}

#[test]
fn the_term_mixes_toward_the_tint_by_strength() {
    for (channel, tint) in [("rrr", Style::COZY.tint[0]), ("bbb", Style::COZY.tint[2])] {
        let (visibility, term) = styled(Style::COZY, channel);
        assert!(visibility.contains(&0.0) && visibility.contains(&1.0));
        assert!(
            visibility
                .iter()
                .zip(term)
                .all(|(visibility, term)| (1.0 + (tint - 1.0) * 0.6 * (1.0 - visibility) - term).abs() < 0.005)
        );
    }
}

#[test]
fn bands_round_the_penumbra_and_dither_keeps_its_mean() {
    let levels = |picture: &[f32]| picture.iter().map(|value| value.to_bits()).collect::<BTreeSet<_>>().len();
    for bands in 2..=4 {
        let (visibility, term) = styled(Style { bands: Some(bands), ..Style::N64_BLOB }, "rrr");
        assert!(levels(&visibility) > 50 && levels(&term) == usize::from(bands));
    }
    let (visibility, term) = styled(Style { softness: Softness::Amount(1.0), ..Style::PS1 }, "rrr");
    let half_lit: Vec<_> =
        visibility.iter().zip(&term).filter(|(visibility, _)| (0.5..0.9).contains(*visibility)).collect();
    let error = half_lit.iter().map(|(visibility, term)| *visibility - *term).sum::<f32>() / half_lit.len() as f32;
    assert!(levels(&term) == 2 && error.abs() < 0.06, "{error}");
}

#[test]
fn softness_takes_k_from_64_to_2_and_widens_the_penumbra() {
    assert_eq!([0.0, 0.4, 1.0].map(|amount| Softness::Amount(amount).radians().recip().round()), [64.0, 16.0, 2.0]);
    let half_lit = [Style::PS1, Style::TOON, Style::N64_BLOB]
        .map(|style| styled(style, "rrr").0.iter().filter(|value| (0.02..0.98).contains(*value)).count());
    assert!(half_lit[1] > 2 * half_lit[0] && half_lit[2] > 2 * half_lit[1], "{half_lit:?}");
}

#[test]
fn settings_serialize_and_fill_in_their_defaults() {
    let sun: Sun = serde_json::from_str(r#"{"style": {"softness": {"amount": 0.5}, "bands": 3}}"#).unwrap();
    assert_eq!(sun, Sun { style: Style::TOON, ..Sun::default() });
    assert_eq!(serde_json::from_value::<Sun>(serde_json::to_value(sun).unwrap()).unwrap(), sun);
    assert_eq!(
        serde_json::from_str::<Contact>("{}").unwrap(),
        Contact { reach_metres: 0.35, steps: 12, strength: 0.9 }
    );
}
