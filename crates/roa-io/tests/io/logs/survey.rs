//! What `roa init` shows and writes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_io::Problem;
use roa_io::logs::survey;

use super::folder;

fn swing(size: f64) -> String {
    let row = |row| {
        let time = 0.02 * f64::from(row);
        format!("{row};{};{};7;ok\n", 20 * row, size * (3.0 + (-time).exp() * (9.0 * time).cos()))
    };
    format!("n;Time [ms];Arm angle [rad];gain;status\n{}", (0..500).map(row).collect::<String>())
}

#[test]
fn a_survey_describes_columns_and_names_the_odd_file() {
    let [a, b, c] = [1.0, 1.1, 57.3].map(swing);
    let files =
        folder(&[("a.csv", a.as_bytes()), ("b.csv", b.as_bytes()), ("c.csv", c.as_bytes())]);
    let survey = survey(&[files.path()]).unwrap();
    let table = &survey.tables[0];
    assert_eq!((table.rows, table.runs, table.time), (500, 1, Some(1)));
    assert!(
        (table.step.unwrap() - 0.02).abs() < 1e-9
            && (table.columns[2].rest.unwrap() - 3.0).abs() < 1e-3
    );
    let odd: Vec<_> =
        survey.notes.iter().filter(|note| note.text.contains("another unit")).collect();
    assert!(odd.len() == 1 && odd[0].file.ends_with("c.csv"), "{odd:?}");
    assert!(survey.to_string().contains("Arm angle [rad]  2.29"), "{survey}");

    let problem: toml::Table = survey.problem_file().parse().unwrap();
    let [state] = &problem["state"].as_array().unwrap()[..] else { panic!("{problem}") };
    assert_eq!(
        (state["name"].as_str(), state["column"].as_str()),
        (Some("Arm_angle"), Some("Arm angle"))
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_headers_give_a_valid_problem_file(
        headers in ["[a-cA_ \"'\\\\#=θ\x1b\\[\\]]{0,6}", "[a-cA1 \"é\x7f]{0,3}[a-c]"],
        offset in prop::sample::select(&[0.0, -1e6, 1e19][..]),
        size in prop::sample::select(&[1e-9, 1.0, 1e25][..]),
    ) {
        prop_assume!(offset + size != offset);
        let [first, second] = headers.map(|header| header.replace('"', "\"\""));
        let text = format!("t,\"{first}\",\"{second}\"\n0,{offset},3\n1,{},1\n2,{offset},2\n", offset + size);
        let files = folder(&[("log.csv", text.as_bytes())]);
        let written = survey(&[files.path()]).unwrap().problem_file();
        let problem = Problem::parse(&written, "problem.toml");
        prop_assert!(problem.is_ok(), "{problem:?} for {written}");
        prop_assert_eq!(written.matches("\n[[state]]").count(), 2, "{}", written);
    }
}
