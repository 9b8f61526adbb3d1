//! A design's kernels, channels and memories as a graph.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use fabricl_format::abi::Link;
use fabricl_format::autodiscovery::{AddressSpace, Design};
use fabricl_format::board::Size;
use fabricl_format::metadata::Metadata;
use layout::backends::svg::SVGWriter;
use layout::gv::{DotParser, GraphBuilder};

use super::channel_name;
use crate::output::printable;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Memory,
    Kernel,
    Autorun,
    Channel,
    /// The host, or a file.
    Outside,
}

impl Kind {
    fn attributes(self) -> &'static str {
        match self {
            Self::Memory => r#"shape=box, style=filled, fillcolor="lightgoldenrodyellow""#,
            Self::Kernel => r#"shape=box, style=filled, fillcolor="lightblue""#,
            Self::Autorun => r#"shape=box, style=filled, fillcolor="palegreen""#,
            Self::Channel => "shape=ellipse",
            Self::Outside => r#"shape=box, style=filled, fillcolor="lightgray""#,
        }
    }
}

/// Nodes are numbered, so that names appear only in labels.
#[derive(Default)]
struct Graph {
    nodes: BTreeMap<(Kind, Vec<String>), usize>,
    edges: BTreeSet<(usize, usize)>,
}

impl Graph {
    /// The node of this kind with these lines of text, which is added if it is new.
    fn node(&mut self, kind: Kind, lines: &[&str]) -> usize {
        let next = self.nodes.len();
        *self
            .nodes
            .entry((kind, lines.iter().map(|line| printable(line)).collect()))
            .or_insert(next)
    }

    /// Joins a channel to what lies outside the design.
    fn attach(&mut self, channel: usize, outside: &[&str], into_design: bool) {
        let outside = self.node(Kind::Outside, outside);
        self.edges.insert(if into_design { (outside, channel) } else { (channel, outside) });
    }

    fn add_channels(&mut self, metadata: &Metadata) {
        for (index, channel) in (0..).zip(&metadata.channels) {
            let depth = channel.depth.map(|depth| format!(", depth {depth}")).unwrap_or_default();
            let node = self.node(
                Kind::Channel,
                &[&channel_name(channel), &format!("{} B{depth}", channel.width)],
            );
            let mut is_read = false;
            for kernel in &metadata.kernels {
                let user = match kernel
                    .autorun
                    .map(|copies| copies.iter().map(|&n| u128::from(n)).product::<u128>())
                {
                    Some(copies) => {
                        self.node(Kind::Autorun, &[&kernel.name, &format!("autorun x{copies}")])
                    }
                    None => self.node(Kind::Kernel, &[&kernel.name]),
                };
                is_read |= kernel.reads.contains(&index);
                self.edges.extend(kernel.reads.contains(&index).then_some((node, user)));
                self.edges.extend(kernel.writes.contains(&index).then_some((user, node)));
            }
            match &channel.link {
                Link::Kernels => {}
                Link::Io(file) => self.attach(node, &[file, "file"], is_read),
                Link::Host(_) | Link::Registers(_) => self.attach(node, &["host"], is_read),
            }
        }
    }
}

/// The graph in Graphviz's language. Only our own images say which kernels a channel joins, and
/// which arguments are written.
pub(super) fn dot(design: &Design, metadata: Option<&Metadata>) -> String {
    let mut graph = Graph::default();
    let memories: Vec<_> = (design.memories.iter())
        .map(|memory| graph.node(Kind::Memory, &[&memory.name, &Size(memory.size()).to_string()]))
        .collect();
    for kernel in &design.kernels {
        let node = graph.node(Kind::Kernel, &[&kernel.name]);
        let known = metadata.and_then(|metadata| metadata.kernel(&kernel.name));
        for (index, arg) in kernel.declared_args().iter().enumerate() {
            let memory = arg.location().map_or(Some(0), |name| design.memory_named(name));
            let memory = memory.and_then(|index| memories.get(index));
            if let (Some(&memory), AddressSpace::Global | AddressSpace::Constant) =
                (memory, arg.space)
            {
                let written =
                    known.and_then(|kernel| kernel.args.get(index)).is_some_and(|arg| arg.written);
                graph.edges.insert(if written { (node, memory) } else { (memory, node) });
            }
        }
    }
    if let Some(metadata) = metadata {
        graph.add_channels(metadata);
    } else {
        for pipe in &design.pipes {
            let name = pipe.logical_name.as_deref().unwrap_or("-");
            let node = graph.node(
                Kind::Channel,
                &[name, &format!("{} B, depth {}", pipe.width_bytes, pipe.depth)],
            );
            graph.attach(node, &["host"], pipe.kernel_reads);
        }
    }

    let nodes = graph.nodes.iter().map(|((kind, lines), number)| {
        let lines: Vec<_> =
            lines.iter().map(|line| line.replace('\\', "\\\\").replace('"', "\\\"")).collect();
        format!("  n{number} [label=\"{}\", {}];\n", lines.join("\\n"), kind.attributes())
    });
    let edges = graph.edges.iter().map(|(from, to)| format!("  n{from} -> n{to};\n"));
    format!("digraph design {{\n{}}}\n", nodes.chain(edges).collect::<String>())
}

/// The graph, laid out and drawn.
pub(super) fn svg(dot: &str) -> Result<String> {
    let mut builder = GraphBuilder::new();
    builder.visit_graph(
        &DotParser::new(dot)
            .process()
            .map_err(|reason| anyhow!("cannot draw the graph: {reason}"))?,
    );
    let (mut graph, mut picture) = (builder.get(), SVGWriter::new());
    if graph.num_nodes() > 0 {
        graph.do_it(false, false, false, &mut picture);
    }
    Ok(picture.finalize())
}
