//! Distributions of sizes.

use plait_workloads::SizeUnit;

use super::*;

#[test]
fn quantiles_follow_slopes_point_masses_and_gaps() {
    let sizes = sizes_in(CDF).unwrap().value;
    let quantiles = [0.0, 0.0625, 0.125, 0.49, 0.5, 0.75, 1.0].map(|fraction| sizes.quantile(fraction));
    assert_eq!(quantiles, [1, 500, 1000, 1000, 3000, 4000, 5000]);
    assert_eq!(sizes.mean(), 2437.5);
}

#[test]
fn each_dialect_gives_the_same_distribution() {
    for content in [
        "100 0\n100 25\n500 100",
        "100   0.25 \n5e2\t1\n\n",
        "100 1 0.25\n500 1 1\n",
        "size,cdf\n100,0.25\n500, 1\n",
        "100;25;\n\"500\";\"100\";\n",
        "250.0\n100 0.25\n500 1\n",
        "size cdf\n100 0.25\n500 1.0000001\n",
    ] {
        let loaded = sizes_in(content).unwrap();
        assert_eq!(loaded.value.mean().round(), 250.0, "{content}");
        assert_assumes(&loaded, &["read as bytes; --size-unit packets"]);
    }
}

#[test]
fn unit_of_size_is_given_or_else_inferred_and_stated() {
    for (content, unit, largest, stated) in [
        ("6 1 0\n30000 1 1", None, 30_000 * 1460, &["read as packets"][..]),
        ("6 1 0\n30000 1 1", Some(SizeUnit::Bytes), 30_000, &[]),
        ("70 1 0\n150 1 1", None, 150, &["read as bytes"]),
        ("6 0\n30000 1", None, 30_000, &["read as bytes"]),
        ("6 0\n30000 1", Some(SizeUnit::Packets), 30_000 * 1460, &[]),
        ("900.5\n1 0.1\n20000 1", None, 20_000 * 1460, &["read as packets"]),
        ("900.5\n1 0.1\n3000000 1", None, 3_000_000, &["read as bytes"]),
    ] {
        let loaded = in_file(content, |path| Distribution::open(path, unit)).unwrap();
        assert_eq!(loaded.value.quantile(1.0), largest, "{content}");
        assert_assumes(&loaded, stated);
    }
}

#[test]
fn only_a_small_dip_in_homas_dialect_is_levelled() {
    let loaded = sizes_in("200\n100 0.5\n200 0.49\n400 1").unwrap();
    assert_eq!(loaded.value.mean(), 200.0);
    assert_assumes(&loaded, &["bytes", "dips"]);
    assert_refused_at(sizes_in("200\n100 0.5\n200 0.4\n400 1"), 3, "cumulative");
    assert_refused_at(sizes_in("100 0.5\n200 0.49\n400 1"), 2, "cumulative");
}

#[test]
fn built_in_distributions_have_their_published_means() {
    let mean = |name| Distribution::open(name, None).unwrap().value.mean().round();
    assert_eq!(Distribution::NAMES.map(mean), [1_711_250.0, 120_421.0, 40_870.0, 39_424.0]);
    assert_eq!(["WebSearch", "web-search"].map(mean), [1_711_250.0; 2]);
    assert_refused(Distribution::open("websaerch", None), "websearch, hadoop, alistorage, solar");
    assert_refused(Distribution::open("solar", Some(SizeUnit::Packets)), "are bytes");
}

#[test]
fn bad_distributions_are_refused_at_their_line() {
    for (from, to, line, words) in [
        ("5000 100", "5000 97", 5, "must be 1, or 100"),
        ("5000 100", "5000 1OO", 5, "found \"1OO\""),
        ("5000 100", "1e20 100", 5, "over the limit"),
        ("12.5", "12,5", 2, "found \"12,5\""),
        ("1000 12.5", "1000;12,5", 2, "found \"12,5\""),
        (CDF, "0 0\n100 1\n200 1OO", 3, "found \"1OO\""),
        ("3000 50", "300 50", 4, "rising order"),
        ("3000 50", "3000 5", 4, "cumulative"),
        ("3000 50", "3000 nan", 4, "expected a size"),
        ("3000 50", "3000", 4, "1 fields"),
        ("3000 50", "3000 1 50", 4, "3 fields"),
        ("0 0\n", "-1 0\n", 1, "a size"),
        ("0 0\n", "O 0\n", 1, "expected a size"),
        ("0 0\n", "0 2 0\n", 1, "expected a size"),
        (CDF, "0 0\n0 1", 2, "under 1 byte"),
        (CDF, "only words", 1, "not a distribution"),
    ] {
        assert_refused_at(sizes_in(CDF.replacen(from, to, 1)), line, words);
    }
}
