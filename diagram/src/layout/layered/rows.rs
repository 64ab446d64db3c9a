//! The graph as rows of vertices. An edge has a bend in each row that it passes, and a group has a
//! left and a right border in each of its rows, so that every link joins two neighbouring rows.

use std::cell::Cell;

use super::Graph;

pub const UP: usize = 0;
pub const DOWN: usize = 1;

/// Where on a node a link is attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    Left = 1,
    Centre,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It has the same index as in the graph.
    Node,
    Bend,
    /// A bend that carries this edge's label.
    Label(usize),
    /// Of this group, on the left or the right.
    Border(usize, Port),
}

#[derive(Clone, Copy)]
pub struct Link {
    pub to: usize,
    /// At this end, and at the other.
    pub ports: [Port; 2],
    /// `None` for a border.
    pub edge: Option<usize>,
}

#[derive(Clone)]
pub struct Vertex {
    pub kind: Kind,
    pub row: usize,
    /// To the row above, and to the row below.
    pub links: [Vec<Link>; 2],
}

/// An edge's vertices from the top down, and the ports at its two ends. A loop has none.
#[derive(Clone)]
pub struct Chain {
    pub vertices: Vec<usize>,
    pub ports: [Port; 2],
}

#[derive(Clone)]
pub struct Rows<'a> {
    pub graph: &'a Graph,
    pub rows: Vec<Vec<usize>>,
    pub vertices: Vec<Vertex>,
    /// Each vertex's index in its row.
    pub places: Vec<usize>,
    pub chains: Vec<Chain>,
    /// For each bend, the vertex and port above and below. The same as its links, but close together
    /// in memory, since the search spends its time reading these.
    through: Vec<Option<[(u32, Port); 2]>>,
    spare_bends: Vec<usize>,
    /// How many gaps have been priced, which measures the work that has been done.
    pub work: Cell<usize>,
}

/// Gaps and ports in one order: before the vertex at place 0 comes slot 0, and its ports are 1 to 3.
pub fn slot_of_gap(gap: usize) -> usize {
    4 * gap
}

impl<'a> Rows<'a> {
    /// With nothing in the rows yet.
    pub fn new(graph: &'a Graph, ranks: &[usize]) -> Self {
        let node = |row: &usize| Vertex { kind: Kind::Node, row: *row, links: Default::default() };
        Self {
            graph,
            rows: vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)],
            vertices: ranks.iter().map(node).collect(),
            places: vec![0; ranks.len()],
            chains: vec![
                Chain { vertices: Vec::new(), ports: [Port::Centre; 2] };
                graph.edges.len()
            ],
            through: vec![None; ranks.len()],
            spare_bends: Vec::new(),
            work: Cell::new(0),
        }
    }

    pub fn slot(&self, vertex: usize, port: Port) -> usize {
        slot_of_gap(self.places[vertex]) + port as usize
    }

    pub fn new_vertex(&mut self, kind: Kind) -> usize {
        let vertex = self.spare_bends.pop().unwrap_or_else(|| {
            self.vertices.push(Vertex { kind, row: 0, links: Default::default() });
            self.places.push(0);
            self.through.push(None);
            self.places.len() - 1
        });
        self.vertices[vertex].kind = kind;
        vertex
    }

    pub fn insert(&mut self, vertex: usize, row: usize, gap: usize) {
        self.vertices[vertex].row = row;
        self.rows[row].insert(gap, vertex);
        self.renumber(row, gap);
    }

    pub fn remove(&mut self, vertex: usize) {
        let (row, place) = (self.vertices[vertex].row, self.places[vertex]);
        self.rows[row].remove(place);
        self.renumber(row, place);
    }

    fn renumber(&mut self, row: usize, from: usize) {
        for (place, vertex) in self.rows[row].iter().enumerate().skip(from) {
            self.places[*vertex] = place;
        }
    }

    pub fn link(&mut self, upper: usize, lower: usize, [a, b]: [Port; 2], edge: Option<usize>) {
        self.vertices[upper].links[DOWN].push(Link { to: lower, ports: [a, b], edge });
        self.vertices[lower].links[UP].push(Link { to: upper, ports: [b, a], edge });
        for vertex in [upper, lower] {
            let Vertex { kind, links: [up, down], .. } = &self.vertices[vertex];
            let links = up.first().zip(down.first()).filter(|_| *kind == Kind::Bend);
            self.through[vertex] =
                links.map(|(up, down)| [up, down].map(|it| (it.to as u32, it.ports[1])));
        }
    }

    /// Visits the far end of each of a vertex's links in one direction.
    #[inline(always)]
    pub fn each_end(&self, vertex: usize, direction: usize, mut visit: impl FnMut(usize, Port)) {
        match &self.through[vertex] {
            Some(ends) => visit(ends[direction].0 as usize, ends[direction].1),
            None => self.vertices[vertex].links[direction]
                .iter()
                .for_each(|it| visit(it.to, it.ports[1])),
        }
    }

    /// Puts an edge in, along vertices that are in their rows.
    pub fn thread(&mut self, edge: usize, chain: Chain) {
        let last = chain.vertices.len() - 2;
        for (at, pair) in chain.vertices.windows(2).enumerate() {
            let port =
                |end: usize, is_there| if is_there { chain.ports[end] } else { Port::Centre };
            self.link(pair[0], pair[1], [port(UP, at == 0), port(DOWN, at == last)], Some(edge));
        }
        self.chains[edge] = chain;
    }

    /// Takes an edge out, with its bends.
    pub fn unthread(&mut self, edge: usize) {
        for vertex in std::mem::take(&mut self.chains[edge].vertices) {
            let Vertex { kind, links, .. } = &mut self.vertices[vertex];
            links.iter_mut().for_each(|links| links.retain(|link| link.edge != Some(edge)));
            if *kind != Kind::Node {
                self.remove(vertex);
                self.spare_bends.push(vertex);
            }
        }
    }

    /// Whether links in this direction use a port of a node.
    pub fn uses(&self, node: usize, port: Port, direction: usize) -> bool {
        self.vertices[node].links[direction].iter().any(|link| link.ports[0] == port)
    }

    /// The innermost group around each gap of a row.
    pub fn owners(&self, row: usize) -> impl Iterator<Item = Option<usize>> {
        let later = self.rows[row].iter().scan(None, |owner, vertex| {
            if let Kind::Border(group, side) = self.vertices[*vertex].kind {
                *owner =
                    if side == Port::Left { Some(group) } else { self.graph.groups[group].parent };
            }
            Some(*owner)
        });
        std::iter::once(None).chain(later)
    }

    /// The links below a row, from left to right, each with its upper vertex.
    pub fn links_below(&self, row: usize) -> Vec<(usize, Link)> {
        let of = |upper: usize| self.vertices[upper].links[DOWN].iter().map(move |it| (upper, *it));
        let mut links = Vec::from_iter(self.rows[row].iter().copied().flat_map(of));
        links.sort_by_key(|(upper, it)| {
            (self.slot(*upper, it.ports[0]), self.slot(it.to, it.ports[1]))
        });
        links
    }

    /// Gives a bend to each edge that has a label or a twin, so that it has a stretch of its own.
    pub fn make_room_for_labels(&mut self) {
        for row in (0..self.rows.len()).rev() {
            let links = self.links_below(row);
            let is_bare = |edge: usize| {
                self.chains[edge].vertices.len() == 2 && self.graph.edges[edge].label.is_some()
            };
            let are_twins = |pair: &[(usize, Link)]| {
                let [a, b] = [pair[0], pair[1]].map(|(upper, it)| (upper, it.to, it.ports));
                a == b
            };
            if links.iter().filter_map(|(_, it)| it.edge).any(is_bare)
                || links.windows(2).any(are_twins)
            {
                self.split_below(row, links);
            }
        }
        for (edge, Chain { vertices, .. }) in self.chains.iter().enumerate() {
            if vertices.len() > 2 && self.graph.edges[edge].label.is_some() {
                self.vertices[vertices[(vertices.len() - 1) / 2]].kind = Kind::Label(edge);
            }
        }
    }

    /// Adds a row of bends. They are in the order of their links, so no crossing is added.
    fn split_below(&mut self, row: usize, links: Vec<(usize, Link)>) {
        self.vertices.iter_mut().filter(|it| it.row > row).for_each(|it| it.row += 1);
        self.rows.insert(row + 1, Vec::new());
        for (upper, link) in &links {
            self.vertices[*upper].links[DOWN].clear();
            self.vertices[link.to].links[UP].clear();
        }
        for (gap, (upper, Link { to, ports, edge })) in links.into_iter().enumerate() {
            let middle = self.new_vertex(edge.map_or(self.vertices[upper].kind, |_| Kind::Bend));
            self.insert(middle, row + 1, gap);
            self.link(upper, middle, [ports[0], Port::Centre], edge);
            self.link(middle, to, [Port::Centre, ports[1]], edge);
            if let Some(Chain { vertices, .. }) = edge.map(|edge| &mut self.chains[edge]) {
                vertices
                    .insert(vertices.iter().position(|it| *it == to).unwrap_or_default(), middle);
            }
        }
    }
}
