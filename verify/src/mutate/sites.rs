//! Every fault that can be planted in a file.

use std::ops::Range;

use super::tokens::{Binding, Tokens};

/// In a replacement, stands for the bit that turns the fault on.
pub const SWITCH: &str = "SWITCH";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    FlippedCondition,
    OffByOne,
    StuckEnable,
    DroppedPath,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::FlippedCondition, Self::OffByOne, Self::StuckEnable, Self::DroppedPath];
}

#[derive(Clone, Debug)]
pub struct Site {
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// Text for those, which means the same until the switch is on.
    pub replacement: String,
    /// The fault in words.
    pub words: String,
}

pub fn find(text: &str) -> Vec<Site> {
    let mut finder = Finder { text, tokens: Tokens::new(text), sites: Vec::new() };
    let mut at = 0;
    while at < finder.tokens.0.len() {
        at = finder.end_of_constant(at).unwrap_or_else(|| {
            finder.visit(at);
            at + 1
        });
    }
    finder.sites
}

struct Finder<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    sites: Vec<Site>,
}

impl Finder<'_> {
    /// If what starts here is worked out before the simulation runs: the token after it.
    fn end_of_constant(&self, at: usize) -> Option<usize> {
        let tokens = &self.tokens;
        let after_brackets = tokens.after(at + 1);
        match tokens.text(at) {
            "[" => Some(tokens.after(at)),
            "#" | "for" | "inside" => Some(after_brackets),
            "if" if [0, 1].map(|more| tokens.text(after_brackets + more)) == ["begin", ":"] => {
                Some(after_brackets)
            }
            "localparam" | "typedef" => std::iter::successors(Some(at), |&at| Some(tokens.after(at)))
                .find(|&at| matches!(tokens.text(at), ";" | "")),
            _ => None,
        }
    }

    fn visit(&mut self, at: usize) {
        let (text, binding) = (self.tokens.text(at), self.tokens.0[at].binding);
        let (left, right) = (self.tokens.left(at), self.tokens.right(at));
        let both = if left.is_empty() || right.is_empty() { 0..0 } else { left.start..right.end };
        match text {
            "if" => {
                let condition = at + 2..self.tokens.after(at + 1) - 1;
                self.add(Kind::FlippedCondition, condition.clone(), "SWITCH == !(@)", "is inverted");
                self.add(Kind::StuckEnable, condition.clone(), "SWITCH || (@)", "is stuck on");
                self.add(Kind::StuckEnable, condition, "!SWITCH && (@)", "is stuck off");
            }
            "==" | "!=" => self.add(Kind::FlippedCondition, both, "(SWITCH ^ (@))", "is inverted"),
            "<" | "<=" | ">" | ">=" if binding == Binding::Order && !both.is_empty() => {
                let other = if text.len() == 1 { format!("{text}=") } else { text[..1].to_owned() };
                let changed = format!("{} {other} {}", self.quote(left), self.quote(right));
                self.add(
                    Kind::OffByOne,
                    both,
                    &format!("(SWITCH ? {changed} : @)"),
                    &format!("uses {other}"),
                );
            }
            "+" | "-" if self.tokens.text(at + 1) == "1'b1" => {
                let before = self.tokens.0[at - 1].partner.map_or(at - 1, |opener| opener.saturating_sub(1));
                let words = format!("is left out after `{}`", self.quote(before..at));
                self.add(Kind::OffByOne, at..at + 2, &format!("{text} (!SWITCH)"), &words);
            }
            "?" => self.add(Kind::DroppedPath, left, "(!SWITCH && (@))", "never selects its path"),
            "||" => self.add(Kind::DroppedPath, right, "(!SWITCH && (@))", "is dropped from an OR"),
            "&&" => self.add(Kind::DroppedPath, right, "(SWITCH || (@))", "is dropped from an AND"),
            _ => {}
        }
    }

    /// On one line.
    fn quote(&self, tokens: Range<usize>) -> String {
        let text = &self.text[self.tokens.bytes(tokens).unwrap_or_default()];
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    /// In `template`, `@` stands for the tokens as they are.
    fn add(&mut self, kind: Kind, tokens: Range<usize>, template: &str, words: &str) {
        let words = format!("`{}` {words}", self.quote(tokens.clone()));
        if let Some(bytes) = self.tokens.bytes(tokens) {
            let replacement = template.replace('@', &self.text[bytes.clone()]);
            self.sites.push(Site { kind, bytes, replacement, words });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(text: &str) -> Vec<String> {
        find(text).into_iter().map(|site| site.words).collect()
    }

    #[test]
    fn operands_end_at_looser_operators_and_an_assignment_is_no_comparison() {
        let expected = [
            "`a + f(b, c) <= d` uses <",
            "`{e, g} == h` is dropped from an AND",
            "`{e, g} == h` is inverted",
            "`a + f(b, c) <= d && {e, g} == h` never selects its path",
            "`+ 1'b1` is left out after `i`",
        ];
        assert_eq!(faults("{x, y} <= a + f(b, c) <= d && {e, g} == h ? i + 1'b1 : j; z <= k;"), expected);
    }

    #[test]
    fn constants_comments_and_assertions_have_no_sites() {
        let text = "localparam int A = B > 1 ? 2 : 3; // if (a)
                    if (A == 2) begin : g_two m #(.W(A > 1)) u (.x(y[A == 2])); end
                    for (int at = 0; at < A; at++) x = y;
                    `ifndef SYNTHESIS if (a) assert (b); `endif";
        assert_eq!(faults(text), [""; 0]);
        assert_eq!(faults("if (a) b <= c;"), ["`a` is inverted", "`a` is stuck on", "`a` is stuck off"]);
    }
}
