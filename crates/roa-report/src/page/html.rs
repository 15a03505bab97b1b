//! A page under construction. Every method that takes text escapes it.

use crate::Report;
use crate::text::{counted, escape};

/// The rows of a table that show, and print, before the reader asks for the rest.
const OPEN_ROWS: usize = 40;

/// How a table's column is set.
#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    Words(&'a str),
    Numbers(&'a str),
    Code(&'a str),
}

#[derive(Default)]
pub(super) struct Page {
    body: String,
    figures: Vec<(String, String)>,
}

impl Page {
    /// Adds markup, in which the caller has escaped any user's text.
    pub fn markup(&mut self, markup: &str) {
        self.body += markup;
    }

    pub fn element(&mut self, tag: &str, text: &str) {
        self.body += &format!("<{tag}>{}</{tag}>\n", escape(text));
    }

    pub fn section(&mut self, title: &str, fill: impl FnOnce(&mut Self)) {
        self.markup("<section>");
        self.element("h2", title);
        fill(self);
        self.markup("</section>\n");
    }

    /// Shows a figure, and saves it as `name`.svg.
    pub fn figure(&mut self, name: &str, svg: String, caption: &str) {
        self.markup(&format!("<figure>{svg}"));
        self.element("figcaption", caption);
        self.markup("</figure>\n");
        self.save(name, svg);
    }

    pub fn save(&mut self, name: &str, svg: String) {
        self.figures.push((format!("{name}.svg"), svg));
    }

    /// A table whose rows fold away after the first few.
    pub fn table(&mut self, columns: &[Column], rows: &[Vec<String>]) {
        let (open, folded) = rows.split_at(rows.len().min(OPEN_ROWS));
        self.rows(columns, open);
        if !folded.is_empty() {
            self.markup("<details>");
            self.element("summary", &counted(folded.len(), "more row", "more rows"));
            self.rows(columns, folded);
            self.markup("</details>\n");
        }
    }

    fn rows(&mut self, columns: &[Column], rows: &[Vec<String>]) {
        let columns = columns.iter().map(|column| match *column {
            Column::Words(title) => (title, ""),
            Column::Numbers(title) => (title, " class=n"),
            Column::Code(title) => (title, " class=c"),
        });
        self.markup("<div class=wide><table><thead><tr>");
        for (title, class) in columns.clone() {
            self.markup(&format!("<th{class}>{}", escape(title)));
        }
        self.markup("<tbody>\n");
        for row in rows {
            self.markup("<tr>");
            for (cell, (_, class)) in row.iter().zip(columns.clone()) {
                self.markup(&format!("<td{class}>{}", escape(cell)));
            }
            self.markup("\n");
        }
        self.markup("</table></div>\n");
    }

    pub fn finish(self, title: &str) -> Report {
        let html = format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width,initial-scale=1\">\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{}</title>\n<style>\n{}</style>\n<main>\n{}</main>\n</html>\n",
            escape(title),
            include_str!("style.css"),
            self.body
        );
        Report { html, figures: self.figures }
    }
}
