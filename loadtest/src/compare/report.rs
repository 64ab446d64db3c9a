//! The figures of a comparison, as a table and as a chart.

use crate::product::Product;

/// Each run's value, and whether the generator was its limit.
type Runs = Vec<(f64, bool)>;

pub struct Report {
    products: Vec<Product>,
    /// Each figure's name, and its runs for each product.
    figures: Vec<(&'static str, Vec<Runs>)>,
    /// Outcomes that are not numbers.
    pub words: Vec<(&'static str, Vec<String>)>,
}

fn is_more_better(name: &str) -> bool {
    name.ends_with("/s")
}

/// To three digits.
fn shown(value: f64) -> String {
    match value {
        1e6.. if value.is_finite() => format!("{:.2}M", value / 1e6),
        1e6.. => "overloaded".into(),
        1e4.. => format!("{:.1}k", value / 1e3),
        100.0.. => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

impl Report {
    pub fn new(products: &[Product]) -> Self {
        Self { products: products.into(), figures: Vec::new(), words: Vec::new() }
    }

    pub fn add(&mut self, name: &'static str, column: usize, value: f64, is_generator_bound: bool) {
        let row =
            self.figures.iter().position(|(known, _)| *known == name).unwrap_or(self.figures.len());
        if row == self.figures.len() {
            self.figures.push((name, vec![Vec::new(); self.products.len()]));
        }
        let runs = &mut self.figures[row].1[column];
        runs.insert(runs.partition_point(|(other, _)| *other < value), (value, is_generator_bound));
    }

    pub fn rows(&self) -> usize {
        self.figures.len()
    }

    /// Whether it is a peer that has been run, and whose figure in `row` another peer beats by half again.
    pub fn is_outclassed(&self, column: usize, row: usize) -> bool {
        let Some((name, columns)) =
            self.figures.get(row).filter(|_| self.products[column].is_peer())
        else {
            return false;
        };
        let cost = |runs: &Vec<(f64, bool)>| {
            runs.first().map(|(it, _)| if is_more_better(name) { it.recip() } else { *it })
        };
        let mut peers = columns
            .iter()
            .zip(&self.products)
            .filter(|(_, it)| it.is_peer())
            .filter_map(|(it, _)| cost(it));
        cost(&columns[column]).is_some_and(|own| peers.any(|other| own > 1.5 * other))
    }

    fn medians(&self) -> impl Iterator<Item = (&'static str, Vec<(f64, bool)>)> {
        self.figures.iter().map(|(name, columns)| {
            (*name, columns.iter().map(|runs| runs[runs.len() / 2]).collect())
        })
    }

    pub fn table(&self) -> String {
        let names = String::from_iter(self.products.iter().map(|it| format!(" {it} |")));
        let mut table =
            format!("| |{names} Ours ÷ best peer |\n|{}\n", "---|".repeat(self.products.len() + 2));
        for (name, cells) in self.medians() {
            let side = |is_peer| {
                cells
                    .iter()
                    .zip(&self.products)
                    .filter(move |(_, it)| it.is_peer() == is_peer)
                    .map(|(it, _)| it.0)
            };
            let [worse, better] =
                if is_more_better(name) { [f64::min, f64::max] } else { [f64::max, f64::min] };
            let ratio = side(false)
                .reduce(worse)
                .zip(side(true).reduce(better))
                .map(|(ours, best)| format!("{:.2}", ours / best));
            let cells = cells.iter().map(|(value, is_bound)| {
                format!(" {}{} |", shown(*value), if *is_bound { "†" } else { "" })
            });
            table += &format!(
                "| {name} |{} {} |\n",
                String::from_iter(cells),
                ratio.unwrap_or_default()
            );
        }
        for (name, cells) in &self.words {
            table += &format!("| {name} | {} | |\n", cells.join(" | "));
        }
        if table.contains('†') {
            table += "\n† The generator was the limit, and not the server.\n";
        }
        table
    }

    /// One panel of bars for each figure but the latencies, whose range would hide the short bars.
    pub fn chart(&self) -> String {
        let figures = Vec::from_iter(
            self.medians().filter(|(name, _)| !name.contains(" p50") && !name.contains(" p99")),
        );
        let (panel, mut body) = (20 * self.products.len() + 48, String::new());
        for (at, (name, cells)) in figures.iter().enumerate() {
            let (x, y, better) = (
                16 + 470 * (at % 2),
                24 + panel * (at / 2),
                if is_more_better(name) { "more" } else { "less" },
            );
            body += &format!(
                "<text x='{x}' y='{y}' font-weight='bold'>{} ({better} is better)</text>\n",
                name.replace('`', "")
            );
            let most = cells.iter().map(|it| it.0).fold(f64::MIN_POSITIVE, f64::max);
            for (row, (product, (value, _))) in self.products.iter().zip(cells).enumerate() {
                let (y, width, colour) = (
                    y + 22 + 20 * row,
                    220.0 * value / most,
                    if product.is_peer() { "#b4bfcd" } else { "#2c5282" },
                );
                body += &format!(
                    "<g transform='translate({x} {y})'><text>{product}</text><rect x='184' y='-11' width='{width:.1}' height='14' fill='{colour}'/>\
                     <text x='{:.1}'>{}</text></g>\n",
                    190.0 + width,
                    shown(*value)
                );
            }
        }
        let height = panel * figures.len().div_ceil(2);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='940' height='{height}' font-family='sans-serif' font-size='12'>\n\
             <rect width='100%' height='100%' fill='#fff'/>\n{body}</svg>\n"
        )
    }
}
