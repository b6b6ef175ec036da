//! Figures, tables and pages, read back as their readers would.

use plait_report::{Axis, Figure, Look, Page, Plot, Point, Series, Table};
use roxmltree::Document;

const HOSTILE: &str = "</title><script>'\"&\u{1}\u{202e}";
const SHOWN: &str = "</title><script>'\"&\u{fffd}\u{fffd}";

fn plot(y: Axis, series: Series) -> Plot {
    Plot::new(Axis::linear("x"), y).with(series)
}

fn line(name: &str, points: &[(f64, f64)]) -> Series {
    Series::line(name, Look::nth(0), points.iter().map(|&(x, y)| Point::new(x, y)))
}

/// The strokes of the line of a series, each as its corners.
fn strokes(svg: &str, name: &str) -> Vec<Vec<[f64; 2]>> {
    let document = Document::parse(svg).unwrap();
    let title = document.descendants().find(|node| node.has_tag_name("title") && node.text() == Some(name));
    let path = title.unwrap().next_sibling_element().unwrap().attribute("d").unwrap();
    let corners = |stroke: &str| {
        let numbers = Vec::from_iter(stroke.split(' ').map(|number| number.parse().unwrap()));
        numbers.as_chunks().0.to_vec()
    };
    path.split('M').skip(1).map(corners).collect()
}

#[test]
fn names_stay_text_in_a_figure() {
    let plot = Plot::new(Axis::categories(HOSTILE, [HOSTILE]), Axis::linear(HOSTILE))
        .titled(HOSTILE)
        .with(Series::marked_line(HOSTILE, Look::nth(0), [Point::new(0.0, 1.0).flagged(true)]))
        .rule_at_y(1.0, HOSTILE);
    let svg = Figure::new(HOSTILE, 1, [plot]).flags_mean(HOSTILE).svg();
    let document = Document::parse(&svg).unwrap();
    assert_eq!(document.descendants().filter(|node| node.is_text() && node.text() == Some(SHOWN)).count(), 8);
    assert_eq!(document.root_element().attribute("aria-label"), Some(SHOWN));
}

#[test]
fn names_stay_text_in_a_page() {
    let mut table = Table::new(1, [HOSTILE]);
    table.push([HOSTILE]);
    let page = Page::new(HOSTILE, HOSTILE).warning(HOSTILE).headlines([(HOSTILE, HOSTILE.into(), HOSTILE)]);
    let page = page.heading(HOSTILE).paragraph(HOSTILE).facts([(HOSTILE.into(), HOSTILE.into())]);
    let page = page.terms([(HOSTILE, HOSTILE.into())]);
    let html = page.table(&table).folded_tables(HOSTILE, &[(HOSTILE.into(), table)]).html();
    assert_eq!((html.matches("&lt;script&gt;").count(), html.matches("<script").count()), (20, 0));
}

#[test]
fn names_stay_text_in_csv_and_markdown() {
    let mut table = Table::new(1, ["name", "value"]);
    table.push(["=1+1", "-2.5"]);
    table.push(["a|b,\n<i>\"c\""]);
    assert_eq!(table.csv(), "name,value\n'=1+1,-2.5\n\"a|b, <i>\"\"c\"\"\",\n");
    assert_eq!(
        table.markdown(),
        "| name | value |\n|---|--:|\n| =1+1 | -2.5 |\n| a\\|b, \\<i\\>\"c\" |  |\n"
    );
}

#[test]
fn log_axis_spaces_decades_evenly_and_leaves_a_gap_for_what_it_cannot_show() {
    let points = [(0.0, 1.0), (1.0, 10.0), (2.0, 100.0), (3.0, 0.0), (4.0, f64::NAN), (5.0, 10.0)];
    let strokes = strokes(&Figure::new("", 1, [plot(Axis::log("y"), line("a", &points))]).svg(), "a");
    let heights = Vec::from_iter(strokes[0].iter().map(|[_, y]| strokes[0][0][1] - y));
    assert_eq!((heights, strokes.len()), (vec![0.0, 130.0, 260.0], 2));
}

#[test]
fn plots_share_a_range_only_if_their_axes_are_equal() {
    let height = |label: &str| {
        let small = plot(Axis::linear("y"), line("small", &[(0.0, 0.0), (1.0, 10.0)]));
        let large = plot(Axis::linear(label), line("large", &[(0.0, 0.0), (1.0, 100.0)]));
        let stroke = strokes(&Figure::new("", 2, [small, large]).svg(), "small").remove(0);
        (stroke[0][1] - stroke[1][1]).round()
    };
    assert_eq!([height("y"), height("other")], [26.0, 260.0]);
}

#[test]
fn distribution_of_a_million_values_is_small_and_keeps_its_outlier_and_what_is_missing() {
    let values =
        Vec::from_iter((0..1_000_000).map(|rank| if rank == 17 { 10.0 } else { f64::from(rank) / 1e6 }));
    let series = Series::cdf("a", Look::nth(0), values, 2_000_000);
    let series = plot(Axis::linear("y").reaching(100.0), series).with(line("end", &[(10.0, 50.0)]));
    let svg = Figure::new("", 1, [series]).svg();
    assert!(svg.len() < 10_000, "{}", svg.len());
    assert_eq!(strokes(&svg, "a")[0].last(), strokes(&svg, "end")[0].last());
}

#[test]
fn empty_and_extreme_data_give_finite_coordinates() {
    for points in [&[][..], &[(0.0, 0.0)], &[(f64::INFINITY, 1.0)], &[(-1e300, 1e-300), (1e300, 1e300)]] {
        for y in [Axis::linear(""), Axis::log(""), Axis::categories("", [""; 0])] {
            let svg = Figure::new("", 0, [plot(y, line("a", points))]).svg();
            assert!(Document::parse(&svg).is_ok() && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        }
    }
}

#[test]
fn heat_map_shades_by_value_and_keeps_names_as_text() {
    let map = plait_report::HeatMap::new(HOSTILE, HOSTILE, vec![HOSTILE.to_owned(); 4]);
    let page = Page::new("", "").heat_map(&map.with(HOSTILE, vec![0.0, 1.0, f64::NAN, 4.0])).html();
    let document =
        Document::parse(&page[page.find("<svg").unwrap()..page.find("</svg>").unwrap() + 6]).unwrap();
    let cells = document.descendants().filter(|node| node.has_tag_name("rect") && node.has_children());
    assert_eq!(Vec::from_iter(cells.map(|cell| cell.attribute("fill-opacity").unwrap())), ["0.200", "0.800"]);
    assert!(document.descendants().any(|node| node.text() == Some(SHOWN)) && !page.contains("<script"));
}
