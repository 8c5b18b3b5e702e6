//! The expressions in a rules file: a small part of Python.
//!
//! The parser is written by hand: with these messages and limits, one built on `winnow` is longer.

type Result<T> = std::result::Result<T, String>;

/// Bounds the depth of the parser and of the tree too.
const MAX_TOKENS: usize = 400;
const DEEPEST: usize = 24;

#[derive(Clone)]
pub enum Size {
    Number(i64),
    Unknown,
    Option(String),
    Item(List, i64),
    Combined(Operator, Box<[Size; 2]>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Min,
    Max,
}

#[derive(Clone)]
pub enum List {
    Shape(usize),
    Values(usize),
    Option(String),
    Slice(Box<List>, Option<i64>, Option<i64>),
    Broadcast(Vec<List>),
    One(Box<Size>),
    Joined(Vec<List>),
}

/// A whole shape.
pub fn list(text: &str) -> Result<List> {
    parse(text, |parser| parser.sum()?.list())
}

/// One size of a shape, or several after a `*`.
pub fn item(text: &str) -> Result<List> {
    parse(text, |parser| match parser.take("*") {
        true => parser.sum()?.list(),
        false => Ok(List::One(Box::new(parser.sum()?.size()?))),
    })
}

fn parse(text: &str, whole: fn(&mut Parser) -> Result<List>) -> Result<List> {
    let mut parser = Parser { rest: text.trim_start(), tokens: 0, depth: 0 };
    let list = whole(&mut parser).and_then(|list| match parser.rest {
        "" => Ok(list),
        _ => Err(parser.expected("+, -, *, //, % or the end")),
    });
    list.map_err(|cause| format!("{cause}, in {text:?}"))
}

/// Only its use tells whether an option is a size or a list.
enum Term {
    Size(Size),
    List(List),
}

impl Term {
    fn size(self) -> Result<Size> {
        match self {
            Term::Size(size) => Ok(size),
            Term::List(List::Option(name)) => Ok(Size::Option(name)),
            Term::List(_) => {
                Err("a list stands where one size belongs (index it, or unpack it with *)".into())
            }
        }
    }

    fn list(self) -> Result<List> {
        match self {
            Term::List(list) => Ok(list),
            Term::Size(_) => Err("one size stands where a list belongs".into()),
        }
    }

    fn combined(self, operator: Operator, other: Term) -> Result<Term> {
        Ok(Term::Size(Size::Combined(operator, Box::new([self.size()?, other.size()?]))))
    }
}

struct Parser<'a> {
    rest: &'a str,
    tokens: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Result<Term> {
        self.chain(&[("+", Operator::Add), ("-", Operator::Subtract)], Parser::product)
    }

    fn product(&mut self) -> Result<Term> {
        self.chain(
            &[("*", Operator::Multiply), ("//", Operator::Divide), ("%", Operator::Remainder)],
            Parser::factor,
        )
    }

    fn chain(&mut self, signs: &[(&str, Operator)], operand: fn(&mut Self) -> Result<Term>) -> Result<Term> {
        let mut term = operand(self)?;
        while let Some(&(_, operator)) = signs.iter().find(|(sign, _)| self.take(sign)) {
            term = term.combined(operator, operand(self)?)?;
        }
        Ok(term)
    }

    fn factor(&mut self) -> Result<Term> {
        self.depth += 1;
        self.require_room()?;
        let mut term = match self.take("-") {
            true => Term::Size(Size::Number(0)).combined(Operator::Subtract, self.factor()?)?,
            false => self.atom()?,
        };
        while self.take("[") {
            self.require_room()?;
            term = self.subscript(term.list()?)?;
            self.expect("]")?;
        }
        self.depth -= 1;
        Ok(term)
    }

    fn subscript(&mut self, list: List) -> Result<Term> {
        match (self.index()?, self.take(":")) {
            (start, true) => Ok(Term::List(List::Slice(Box::new(list), start, self.index()?))),
            (Some(index), false) => Ok(Term::Size(Size::Item(list, index))),
            (None, false) => Err(self.expected("a number")),
        }
    }

    fn atom(&mut self) -> Result<Term> {
        if self.take("(") {
            let inner = self.sum()?;
            return self.expect(")").map(|()| inner);
        }
        match self.word() {
            "inputs" => self.input().map(Term::List),
            "options" => Ok(Term::List(List::Option(self.option_name()?.into()))),
            "min" => self.extreme(Operator::Min),
            "max" => self.extreme(Operator::Max),
            "broadcast" => {
                let shapes = self.arguments()?.into_iter().map(Term::list);
                Ok(Term::List(List::Broadcast(shapes.collect::<Result<_>>()?)))
            }
            "" => Err(self.expected("a value")),
            word => word.parse().map(|number| Term::Size(Size::Number(number))).map_err(|_| {
                format!("{word:?} is none of inputs, options, min, max, broadcast or a 64-bit number")
            }),
        }
    }

    fn input(&mut self) -> Result<List> {
        self.expect("[")?;
        let position = self.word().parse().map_err(|_| "inputs are numbered from 0")?;
        self.expect("]")?;
        match self.take(".").then(|| self.word()) {
            Some("shape") => Ok(List::Shape(position)),
            Some("values") => Ok(List::Values(position)),
            _ => Err(format!("inputs[{position}] must be followed by .shape or .values")),
        }
    }

    fn option_name(&mut self) -> Result<&'a str> {
        if self.take(".") {
            return Some(self.word()).filter(|name| !name.is_empty()).ok_or_else(|| self.expected("a name"));
        }
        self.expect("[")?;
        let quoted =
            ['\'', '"'].into_iter().find_map(|quote| self.rest.strip_prefix(quote)?.split_once(quote));
        let (name, _) = quoted.ok_or_else(|| self.expected("a name in quotes"))?;
        self.advance(name.len() + 2);
        self.expect("]").map(|()| name)
    }

    fn extreme(&mut self, operator: Operator) -> Result<Term> {
        let mut arguments = self.arguments()?;
        let last =
            arguments.pop().filter(|_| !arguments.is_empty()).ok_or("min and max take two sizes or more")?;
        arguments.into_iter().try_rfold(last, |result, argument| argument.combined(operator, result))
    }

    fn arguments(&mut self) -> Result<Vec<Term>> {
        self.expect("(")?;
        let mut arguments = vec![self.sum()?];
        while self.take(",") {
            arguments.push(self.sum()?);
        }
        self.expect(")").map(|()| arguments)
    }

    fn index(&mut self) -> Result<Option<i64>> {
        match format!("{}{}", if self.take("-") { "-" } else { "" }, self.word()).as_str() {
            "" => Ok(None),
            text => text.parse().map(Some).map_err(|_| format!("an index is a number, not {text:?}")),
        }
    }

    /// A name or a number, or nothing.
    fn word(&mut self) -> &'a str {
        self.advance(
            self.rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(self.rest.len()),
        )
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest.starts_with(sign).then(|| self.advance(sign.len())).is_some()
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(bytes);
        (self.rest, self.tokens) = (rest.trim_start(), self.tokens + 1);
        token
    }

    fn require_room(&self) -> Result<()> {
        let fits = self.depth <= DEEPEST && self.tokens <= MAX_TOKENS;
        let limits =
            || format!("the expression is past the limit of {MAX_TOKENS} tokens, or of {DEEPEST} levels");
        if fits { Ok(()) } else { Err(limits()) }
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(sign)) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at {rest:?}"),
        }
    }
}
