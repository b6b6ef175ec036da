//! Tables, for a page, a document or a spreadsheet.

use maud::{Markup, html};

use crate::text::printable;

/// Rows of text: some columns of names, and then columns of figures.
#[derive(Clone, Debug)]
pub struct Table {
    names: usize,
    /// The heading first.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with no rows yet, whose first `names` columns hold names.
    pub fn new(names: usize, heading: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names, rows: vec![heading.into_iter().map(Into::into).collect()] }
    }

    /// Adds a row, which is cut or filled to the width of the heading.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<String>>) {
        let cells = row.into_iter().map(Into::into).chain(std::iter::repeat(String::new()));
        self.rows.push(cells.take(self.rows[0].len()).collect());
    }

    /// In GitHub's Markdown.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let row = |row: &Vec<String>| line(row.iter().map(|cell| Self::markdown_text(cell)).collect());
        let rule = (0..self.rows[0].len()).map(|column| if column < self.names { "---|" } else { "--:|" });
        format!(
            "{}|{}\n{}",
            row(&self.rows[0]),
            String::from_iter(rule),
            String::from_iter(self.rows[1..].iter().map(row))
        )
    }

    /// Text that Markdown shows as it is, in a table or in a line of prose.
    pub fn markdown_text(text: &str) -> String {
        let escape = |c: char| "\\`*_[]<>|~&$#".contains(c).then_some('\\').into_iter().chain([c]);
        printable(text).chars().flat_map(escape).collect()
    }

    /// As CSV. A name that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn csv(&self) -> String {
        let defuse = |cell: &String| match printable(cell) {
            cell if cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err() => {
                format!("'{cell}")
            }
            cell => cell,
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            writer.write_record(row.iter().map(defuse)).expect("the rows are equally long");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail")).into_owned()
    }

    pub(crate) fn html(&self) -> Markup {
        html! {
            div.scroll { table {
                thead { tr {
                    @for (column, cell) in self.rows[0].iter().enumerate() {
                        th.name[column < self.names] { (printable(cell)) }
                    }
                } }
                tbody {
                    @for row in &self.rows[1..] { tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td.name[column < self.names] { (printable(cell)) }
                        }
                    } }
                }
            } }
        }
    }
}
