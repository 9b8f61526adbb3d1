//! Makes line buffers of several rows, in each layout and order of loops, and near misses of those.

use super::shifts::MAX_MOVES;
use super::{Context, Generator, Role};
use crate::program::*;

#[derive(Clone, Copy)]
enum Layout {
    /// `a[row][column]`
    Rows,
    /// `a[column][row]`
    Columns,
    /// `a[row * pitch + column]`. With a short pitch the rows overlap.
    FlatRows(u32),
    /// `a[column * pitch + row]`
    FlatColumns(u32),
}

struct Lines {
    array: Expr,
    layout: Layout,
    rows: u32,
    len: u32,
}

impl Lines {
    fn at(&self, row: Expr, column: Expr) -> Expr {
        let array = self.array.clone();
        match self.layout {
            Layout::Rows => array.index(row).index(column),
            Layout::Columns => array.index(column).index(row),
            Layout::FlatRows(pitch) => array.index(row * pitch + column),
            Layout::FlatColumns(pitch) => array.index(column * pitch + row),
        }
    }

    fn fixed(&self, row: u32, column: u32) -> Expr {
        self.at(Expr::integer(INT, row), Expr::integer(INT, column))
    }
}

impl Generator {
    pub(super) fn line_buffer(&mut self, context: &Context) -> Block {
        let (rows, len) = (self.between(2, 4), self.between(34, 80));
        let trips = (MAX_MOVES / context.runs / (rows * len)).clamp(2, 120);
        let element = Some(self.number_type()).filter(|it| it.size() <= 16).unwrap_or(INT.into());
        let slack = self.pick(&[1, 1, 1, 0, 2]);
        let flat = element.clone().array((rows + 1) * (len + 1));
        let (layout, ty) = match self.below(4) {
            0 => (Layout::Rows, element.clone().array(len).array(rows)),
            1 => (Layout::Columns, element.clone().array(rows).array(len)),
            2 => (Layout::FlatRows(len + slack - 1), flat),
            _ => (Layout::FlatColumns(rows + slack - 1), flat),
        };
        let mut block = Block::new();
        let lines = Lines { array: self.array(&mut block, ty, None, context), layout, rows, len };
        let (rises, zero) = (self.one_in(2), Expr::zero(element.clone()));
        let (fed, leaving) = if rises { (0, len - 1) } else { (len - 1, 0) };

        let counter = self.variable("t", INT);
        let body = self.scoped(|this| {
            this.bind(&Expr::from(&counter), Role::Uniform, Some(trips));
            // Each row may be written as soon as it has moved. So may one that has yet to.
            let skew = this.pick(&[0, 0, 0, 1]);
            let feed = this.one_in(2).then(|| this.value(&element, 0));
            let after = |row: Expr| {
                let place = lines.at((row + skew) % rows, Expr::integer(INT, fed));
                feed.map(|value| place.assign(value))
            };
            let mut body = vec![this.over_lines(&lines, rises, after, |row, column| {
                let pair = [column.clone(), column - 1].map(|it| lines.at(row.clone(), it));
                let [higher, lower] = pair;
                if rises { higher.assign(lower) } else { lower.assign(higher) }
            })];
            let chained = (1..rows).filter(|_| !this.one_in(3));
            body.extend(
                chained.map(|it| lines.fixed(it, fed).assign(lines.fixed(it - 1, leaving))),
            );
            body.push(lines.fixed(0, fed).assign(this.value(&element, 1)));
            if this.one_in(4) {
                let clear = this.over_lines(
                    &lines,
                    rises,
                    |_| None,
                    |row, at| lines.at(row, at).assign(zero),
                );
                body.push(only_if(Expr::from(&counter).equals(trips / 2), vec![clear]));
            }
            for _ in 0..3 {
                let near = this.below(len.min(trips));
                let column = Expr::integer(INT, if rises { near } else { len - 1 - near });
                let row = match this.one_in(5) {
                    true => Expr::from(&counter) % rows,
                    false => Expr::integer(INT, this.below(rows)),
                };
                let tap = lines.at(row, column);
                body.push(this.fold(tap));
            }
            body
        });
        let end = self.known(trips, INT);
        block.push(count_up(&counter, end, body).into());
        block.extend(self.observe(lines.array, context));
        block
    }

    /// A statement for each row, mostly, and for each column but the first. If the rows are the outer
    /// loop, another may follow each.
    fn over_lines(
        &mut self,
        lines: &Lines,
        descends: bool,
        after: impl FnOnce(Expr) -> Option<Statement>,
        make: impl FnOnce(Expr, Expr) -> Statement,
    ) -> Statement {
        let [row, column] = ["r", "k"].map(|stem| self.variable(stem, INT));
        let k = Expr::from(&column);
        let rows = count_up(&row, uint(lines.rows - u32::from(self.one_in(8))), Block::new());
        let mut columns = count_up(&column, uint(lines.len), Block::new());
        columns.counter = Some((column.clone(), k.like(1)));
        if descends != self.one_in(12) {
            columns.counter = Some((column, k.like(lines.len - 1)));
            columns.condition = k.clone().binary(Binary::Gt, k.like(0));
            columns.step = Some(k.clone().updated(Binary::Sub, k.like(1)));
        }
        let (rows_outside, inner) = (self.one_in(2), make(Expr::from(&row), k));
        let mut around = |repeated: Loop, body| {
            Statement::from(Loop { body, pragma: self.one_in(2).then_some("unroll"), ..repeated })
        };
        if rows_outside {
            let body = [around(columns, vec![inner])].into_iter().chain(after(Expr::from(&row)));
            around(rows, body.collect())
        } else {
            let body = vec![around(rows, vec![inner])];
            around(columns, body)
        }
    }
}
