//! Enough of SystemVerilog's syntax to find the operands of an operator.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"//.*|(?s:`ifndef SYNTHESIS.*?`endif)|"[^"]*"|\d*'s?[bdh]\w+|[\w$`]+|<<<?|>>>?|[<>=!|&^+-]=|&&|\|\||[:+-]:|\S"#;
    Regex::new(pattern).expect("it is a valid pattern")
});

/// How tightly an operator binds. All that are tighter than comparisons count as part of an operand.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Binding {
    Statement,
    Choice,
    Or,
    And,
    Bitwise,
    Equality,
    Order,
    Operand,
}

pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub binding: Binding,
    /// Of a bracket: the other one.
    pub partner: Option<usize>,
}

/// A file without its comments and its assertions.
pub struct Tokens<'a>(pub Vec<Token<'a>>);

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let found = TOKEN
            .find_iter(text)
            .filter(|it| !it.as_str().starts_with("//") && !it.as_str().starts_with("`ifndef"));
        let (mut tokens, mut open, mut is_in_value) = (Vec::<Token<'_>>::new(), Vec::new(), false);
        for (at, found) in found.enumerate() {
            let binding = match found.as_str() {
                "<=" if !is_in_value && open.is_empty() => Binding::Statement,
                ";" | "," | "=" | "|=" | "&=" | "^=" | "+=" | "-=" | "return" => Binding::Statement,
                "?" | ":" => Binding::Choice,
                "||" => Binding::Or,
                "&&" => Binding::And,
                "|" | "^" | "&" => Binding::Bitwise,
                "==" | "!=" => Binding::Equality,
                "<" | "<=" | ">" | ">=" | "inside" => Binding::Order,
                _ => Binding::Operand,
            };
            if binding == Binding::Statement && open.is_empty() {
                is_in_value = found.as_str() != ";";
            }
            open.extend(matches!(found.as_str(), "(" | "[" | "{").then_some(at));
            let partner = matches!(found.as_str(), ")" | "]" | "}").then(|| open.pop()).flatten();
            partner.inspect(|&opener| tokens[opener].partner = Some(at));
            tokens.push(Token { text: found.as_str(), start: found.start(), binding, partner });
        }
        Self(tokens)
    }

    /// Empty past the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.0.get(at).map_or("", |token| token.text)
    }

    /// The token after this one, or after the brackets that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.0.get(at).and_then(|token| token.partner).unwrap_or(at).max(at) + 1
    }

    /// The tokens of the operand before an operator.
    pub fn left(&self, operator: usize) -> Range<usize> {
        let mut first = operator;
        while let Some(token) = first.checked_sub(1).map(|at| &self.0[at]) {
            if token.binding <= self.0[operator].binding || token.partner >= Some(first) {
                break;
            }
            first = token.partner.unwrap_or(first - 1);
        }
        first..operator
    }

    /// The same after it.
    pub fn right(&self, operator: usize) -> Range<usize> {
        let belongs = |at: usize, token: &Token<'_>| {
            token.binding > self.0[operator].binding && token.partner.is_none_or(|partner| partner > at)
        };
        let mut end = operator + 1;
        while self.0.get(end).is_some_and(|token| belongs(end, token)) {
            end = self.after(end);
        }
        operator + 1..end
    }

    /// Where some tokens lie in the file, if there are any.
    pub fn bytes(&self, tokens: Range<usize>) -> Option<Range<usize>> {
        let (first, last) = (self.0[tokens.clone()].first()?, self.0[tokens].last()?);
        Some(first.start..last.start + last.text.len())
    }
}
