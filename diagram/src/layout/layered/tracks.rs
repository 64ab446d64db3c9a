//! The sideways runs between two rows, each on a track.
//!
//! Links that leave one port in one direction share a run. Among runs in one direction, the one that
//! starts further along lies higher. Then two links cross only if the order of the rows makes them.

use std::collections::BTreeMap;

use super::super::LINE_GAP;

/// Upright lines that are nearer than this would be taken for one.
const NEAR: f64 = 7.0;

struct Run {
    start: f64,
    ends: Vec<f64>,
    /// From its left to its right.
    stretch: (f64, f64),
    is_leftward: bool,
    /// Runs that must lie above it, and whether that is to keep its line off theirs.
    above: Vec<(usize, bool)>,
    /// A short run that first takes it aside: on which track, and to where.
    jog: Option<(usize, f64)>,
    track: Option<usize>,
}

impl Run {
    /// Whether both lead only to the same place, and so may be one line.
    fn joins(&self, other: &Self) -> bool {
        self.ends.iter().chain(&other.ends).all(|end| *end == self.ends[0])
    }

    fn touches(&self, (left, right): (f64, f64)) -> bool {
        self.stretch.0 < right + LINE_GAP && left < self.stretch.1 + LINE_GAP
    }

    fn is_in_way_of(&self, other: &Self) -> bool {
        self.touches(other.stretch) && self.start != other.start && !self.joins(other)
    }
}

pub struct Tracks {
    runs: Vec<Run>,
    by_start: BTreeMap<(i64, bool), usize>,
    /// The runs on each track, and whether it is only their jog.
    tracks: Vec<Vec<(usize, bool)>>,
    /// Every upright line, from left to right.
    uprights: Vec<f64>,
}

impl Tracks {
    /// For links that go from one x to another.
    pub fn new(links: &[(f64, f64)]) -> Self {
        let mut uprights = Vec::from_iter(links.iter().flat_map(|(start, end)| [*start, *end]));
        uprights.sort_by(f64::total_cmp);
        let mut all =
            Self { runs: Vec::new(), by_start: BTreeMap::new(), tracks: Vec::new(), uprights };
        for &(start, end) in links.iter().filter(|(start, end)| start != end) {
            let is_leftward = end < start;
            let at = *all.by_start.entry((start as i64, is_leftward)).or_insert(all.runs.len());
            if at == all.runs.len() {
                let (ends, above, stretch) = (Vec::new(), Vec::new(), (start, start));
                all.runs.push(Run {
                    start,
                    ends,
                    stretch,
                    is_leftward,
                    above,
                    jog: None,
                    track: None,
                });
            }
            let run = &mut all.runs[at];
            run.ends.push(end);
            run.stretch = (run.stretch.0.min(end), run.stretch.1.max(end));
        }
        (0..all.runs.len()).for_each(|at| all.runs[at].above = all.runs_above(&all.runs[at]));
        (0..all.runs.len()).for_each(|at| all.lay(at));
        all.level_forks();
        all
    }

    pub fn count(&self) -> usize {
        self.tracks.len()
    }

    /// The tracks that a link follows, and to which x on each.
    pub fn turns(&self, start: f64, end: f64) -> impl Iterator<Item = (usize, f64)> {
        let run = self.by_start.get(&(start as i64, end < start)).filter(|_| start != end);
        let run = run.map(|at| &self.runs[*at]);
        run.into_iter()
            .flat_map(move |run| run.jog.into_iter().chain(run.track.map(|it| (it, end))))
    }

    fn runs_above(&self, run: &Run) -> Vec<(usize, bool)> {
        let rivals = self.runs.iter().enumerate().filter(|(_, other)| other.is_in_way_of(run));
        let above = rivals.filter_map(|(at, other)| {
            if other.is_leftward == run.is_leftward {
                ((other.start < run.start) == run.is_leftward).then_some((at, false))
            } else {
                run.ends.iter().any(|end| (end - other.start).abs() < NEAR).then_some((at, true))
            }
        });
        above.collect()
    }

    /// Gives a run a track, after all that must lie above it.
    fn lay(&mut self, first: usize) {
        let mut waiting = vec![(first, false)];
        while let Some(&(at, _)) = waiting.last().filter(|_| self.runs[first].track.is_none()) {
            let is_open =
                |(other, is_upright): &&(usize, bool)| self.height(*other, *is_upright).is_none();
            let Some(&next) = self.runs[at].above.iter().find(is_open) else {
                let run = &self.runs[at];
                let above = run.above.iter().filter_map(|(other, it)| self.height(*other, *it));
                let highest =
                    above.chain(run.jog.map(|(track, _)| track)).max().map_or(0, |it| it + 1);
                let track = (highest..).find(|track| self.has_room(*track, at)).unwrap_or(highest);
                self.put(track, at, false);
                self.runs[at].track = Some(track);
                waiting.pop();
                continue;
            };
            let cycle = waiting.iter().position(|(other, _)| *other == next.0);
            waiting.push(next);
            // Each of them has to be above the next, as in an X. One steps aside to end that.
            if let Some(start) = cycle {
                let step =
                    waiting.iter().rposition(|(_, is_upright)| *is_upright).unwrap_or(start + 1);
                self.jog(waiting[step].0);
                waiting.truncate(step);
            }
        }
    }

    /// The track at which a run, or with `is_upright` the line that it starts with, is out of the way.
    fn height(&self, at: usize, is_upright: bool) -> Option<usize> {
        let run = &self.runs[at];
        run.jog.filter(|_| is_upright).map(|(track, _)| track).or(run.track)
    }

    fn jog(&mut self, at: usize) {
        let Run { start, is_leftward, .. } = self.runs[at];
        let ideal = if is_leftward { start - LINE_GAP } else { start + LINE_GAP };
        let gaps = self.uprights.windows(2).filter(|pair| pair[1] > pair[0]).map(|pair| {
            let margin = ((pair[1] - pair[0]) / 2.0).min(LINE_GAP);
            let x = ideal.max(pair[0] + margin).min(pair[1] - margin);
            ((x - ideal).abs() + (NEAR - margin).max(0.0).powi(2) * 4.0, x)
        });
        let x = gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(ideal, |(_, x)| x);
        self.uprights.insert(self.uprights.partition_point(|it| *it < x), x);
        let (left, right) = self.runs[at].stretch;
        self.runs[at].stretch = (left.min(x), right.max(x));
        let stretch = (start.min(x), start.max(x));
        let is_clear =
            |track: &Vec<(usize, bool)>| track.iter().all(|it| !self.covers(*it, stretch));
        let track = self.tracks.iter().position(is_clear).unwrap_or(self.tracks.len());
        self.runs[at].jog = Some((track, x));
        self.put(track, at, true);
    }

    fn covers(&self, (at, is_jog): (usize, bool), (left, right): (f64, f64)) -> bool {
        match &self.runs[at] {
            Run { start, jog: Some((_, x)), .. } if is_jog => {
                start.min(*x) < right + NEAR && left < start.max(*x) + NEAR
            }
            run => run.touches((left, right)),
        }
    }

    fn has_room(&self, track: usize, at: usize) -> bool {
        let run = &self.runs[at];
        self.tracks.get(track).into_iter().flatten().all(|&(other, is_jog)| {
            !if is_jog {
                self.covers((other, true), run.stretch)
            } else {
                self.runs[other].is_in_way_of(run)
            }
        })
    }

    fn put(&mut self, track: usize, at: usize, is_jog: bool) {
        self.tracks.resize(self.tracks.len().max(track + 1), Vec::new());
        self.tracks[track].push((at, is_jog));
    }

    /// Lowers runs to meet those with the same start or end, so that forks and joins are level.
    fn level_forks(&mut self) {
        let mut floors = vec![usize::MAX; self.runs.len()];
        for track in (0..self.tracks.len()).rev() {
            for (at, _) in self.tracks[track].clone().into_iter().filter(|(_, is_jog)| !is_jog) {
                let run = &self.runs[at];
                let partners = self.runs.iter().filter(|it| it.start == run.start || it.joins(run));
                let lower = partners
                    .filter_map(|it| it.track)
                    .filter(|it| (track + 1..floors[at]).contains(it));
                let new = lower.filter(|it| self.has_room(*it, at)).max().unwrap_or(track);
                run.above.iter().for_each(|(other, _)| floors[*other] = floors[*other].min(new));
                if new != track {
                    self.tracks[track].retain(|it| *it != (at, false));
                    self.put(new, at, false);
                    self.runs[at].track = Some(new);
                }
            }
        }
    }
}
