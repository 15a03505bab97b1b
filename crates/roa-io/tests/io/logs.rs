//! The problem files that `roa-logs` proposes.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roa_io::Problem;
use roa_io::logs::survey;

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
        let files = tempfile::tempdir().unwrap();
        std::fs::write(files.path().join("log.csv"), text).unwrap();
        let written = survey(&[files.path()]).unwrap().problem_file().unwrap();
        let problem = Problem::parse(&written, "problem.toml");
        prop_assert!(problem.is_ok(), "{problem:?} for {written}");
        prop_assert_eq!(written.matches("\n[[state]]").count(), 2, "{}", written);
    }
}
