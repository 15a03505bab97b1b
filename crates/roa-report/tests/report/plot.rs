use crate::fixtures::{AWKWARD, path_with, subpaths};
use roa_report::plot::{BLUE, Grid, Outline, Plot, Scale, Style};
use std::f64::consts::PI;

fn area(outline: &Outline) -> f64 {
    let ring_area = |ring: Vec<[f64; 2]>| {
        let edges = ring.iter().zip(ring.iter().cycle().skip(1));
        edges.map(|(a, b)| 0.5 * (a[0] * b[1] - a[1] * b[0])).sum::<f64>()
    };
    outline.rings().map(|ring| ring_area(ring.collect())).sum::<f64>().abs()
}

/// The ticks of the x axis, and then its label.
fn words(scale: Scale) -> Vec<String> {
    let svg = Plot::new(scale, Scale::new("", [0.0, 1.0])).svg();
    let texts = svg.split("<text").skip(1).filter(|text| !text.contains("\"end\""));
    let words = texts.map(|text| text.split(['>', '<']).nth(1).unwrap().to_owned());
    words.filter(|word| !word.is_empty()).collect()
}

#[test]
fn ticks_are_round_at_any_scale_and_offset() {
    let of = |range| words(Scale::new("x", range)).join(" ");
    assert_eq!(of([-0.31, 0.31]), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3 x");
    assert_eq!(of([0.0, 3e-9]), "0 5e−10 1e−9 1.5e−9 2e−9 2.5e−9 3e−9 x");
    assert_eq!(of([0.0, 8e7]), "0 1e7 2e7 3e7 4e7 5e7 6e7 7e7 8e7 x");
    assert_eq!(of([1e9 - 3.0, 1e9 + 3.0]), "−3 −2 −1 0 1 2 3 x, offset from 1e9");
    assert_eq!(words(Scale::log("x", [0.02, 0.0, 30.0])).join(" "), "0.01 0.1 1 10 100 x");
    assert_eq!(words(Scale::new("x", [1.0, 3.0]).whole()).join(" "), "1 2 3 x");
    for range in [[2.0, 2.0], [0.0, 0.0], [f64::NAN, 1.0], [0.0, f64::INFINITY], [3.0, 1.0]] {
        assert!((3..12).contains(&words(Scale::new("x", range)).len()), "{range:?}");
    }
}

#[test]
fn a_traced_ring_has_its_hole_and_no_vertex_outside() {
    let in_ring = |point: &[f64]| (0.5..=1.0).contains(&point[0].hypot(point[1]));
    let ring =
        Outline::trace([[-2.0, 2.0]; 2], 100, |batch| batch.chunks(2).map(in_ring).collect());
    assert_eq!(ring.rings().count(), 2);
    assert!(ring.rings().flatten().all(|vertex| in_ring(&vertex)));
    assert!((area(&ring) - 0.75 * PI).abs() < 3e-3);
}

#[test]
fn a_level_set_is_closed_along_the_window_and_leaves_out_nan() {
    let height = |point: &[f64]| if point[1] > 0.501 { f64::NAN } else { point[0] };
    let grid = Grid::sample([[0.0, 1.0]; 2], 10, |batch| batch.chunks(2).map(height).collect());
    assert!((area(&grid.below(0.4)) - 0.2).abs() < 1e-12);
    assert!((area(&grid.below(0.43)) - 0.215).abs() < 1e-12);
}

#[test]
fn a_line_is_cut_at_the_frame_broken_at_nan_and_simplified() {
    let unit = || Scale::new(AWKWARD, [0.0, 1.0]);
    let mut plot = Plot::with_size(unit(), unit(), [100.0; 2]);
    let straight = (0..200).map(|step| [f64::from(step) / 400.0, 0.5]);
    let rest = [[1e9, 0.5], [f64::NAN, 0.0], [0.0, 0.0], [0.5, 1.0], [0.5, f64::INFINITY]];
    let svg = plot.line(straight.chain(rest), Style::new(BLUE).label(AWKWARD)).svg();
    let expected = [[[0.0, 50.0], [104.0, 50.0]], [[0.0, 100.0], [50.0, 0.0]]];
    assert_eq!(subpaths(path_with(&svg, &BLUE.to_string())), expected);
    assert!(!svg.contains("<script") && svg.contains("&lt;script&gt;"));
}
