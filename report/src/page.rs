//! A page in one file.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::text::printable;
use crate::{Figure, HeatMap, Table};

/// The browser is told to load and run nothing, whatever the page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// An HTML page, built from the top down.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    subtitle: String,
    headings: Vec<String>,
    /// What comes before the first heading, and so before the list of contents; and the rest.
    parts: [String; 2],
}

impl Page {
    /// An empty page.
    pub fn new(title: &str, subtitle: &str) -> Self {
        let (title, subtitle) = (printable(title), printable(subtitle));
        Self { title, subtitle, headings: Vec::new(), parts: Default::default() }
    }

    /// Starts a section, and lists it in the contents.
    #[must_use]
    pub fn heading(mut self, text: &str) -> Self {
        self.headings.push(printable(text));
        let number = self.headings.len();
        self.add(html! { h2 id={ "s" (number) } { (printable(text)) } })
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn paragraph(self, text: &str) -> Self {
        self.add(html! { p { (printable(text)) } })
    }

    /// Adds something that the reader must not miss.
    #[must_use]
    pub fn warning(self, text: &str) -> Self {
        self.add(html! { p.warning { (printable(text)) } })
    }

    /// Adds a row of headline figures: for each, what it measures, its value and its unit.
    #[must_use]
    pub fn headlines<'a>(self, figures: impl IntoIterator<Item = (&'a str, String, &'a str)>) -> Self {
        self.add(html! {
            dl.headlines {
                @for (name, value, unit) in figures {
                    div {
                        dt { (printable(name)) }
                        dd { (printable(&value)) " " small { (printable(unit)) } }
                    }
                }
            }
        })
    }

    /// Adds a compact list of names and their values.
    #[must_use]
    pub fn facts(self, facts: impl IntoIterator<Item = (String, String)>) -> Self {
        self.add(html! {
            dl.facts {
                @for (name, value) in facts { div { dt { (printable(&name)) } dd { (printable(&value)) } } }
            }
        })
    }

    /// Adds a list of terms, each with a line of text.
    #[must_use]
    pub fn terms<'a>(self, terms: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        self.add(html! {
            dl.terms { @for (term, text) in terms { dt { (printable(term)) } dd { (printable(&text)) } } }
        })
    }

    /// Adds a figure.
    #[must_use]
    pub fn figure(self, figure: &Figure) -> Self {
        self.add(html! { figure.scroll { (figure.draw()) } })
    }

    /// Adds a heat map.
    #[must_use]
    pub fn heat_map(self, map: &HeatMap) -> Self {
        self.add(html! { figure.scroll { (map.draw()) } })
    }

    /// Adds a table.
    #[must_use]
    pub fn table(self, table: &Table) -> Self {
        self.add(table.html())
    }

    /// Adds tables, each with its title, that stay folded under `label` until the reader opens them.
    #[must_use]
    pub fn folded_tables(self, label: &str, tables: &[(String, Table)]) -> Self {
        self.add(html! {
            details {
                summary { (printable(label)) }
                @for (title, table) in tables { h3 { (printable(title)) } (table.html()) }
            }
        })
    }

    /// The whole file.
    pub fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body { main {
                    header { h1 { (self.title) } p { (self.subtitle) } }
                    (PreEscaped(&self.parts[0]))
                    nav {
                        @for (number, text) in (1..).zip(&self.headings) {
                            a href={ "#s" (number) } { (text) }
                        }
                    }
                    (PreEscaped(&self.parts[1]))
                } }
            }
        };
        page.into_string() + "\n"
    }

    fn add(mut self, markup: Markup) -> Self {
        self.parts[usize::from(!self.headings.is_empty())] += &(markup.into_string() + "\n");
        self
    }
}
