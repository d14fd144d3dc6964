//! Mutation operations on a network. The caller chooses the operation and samples its parameters.

use super::{Cppn, CppnError, Link, MAX_LINKS, Node, Source, Weight};

impl Cppn {
    /// The nodes, to change their activations, biases and gains.
    pub fn nodes_mut(&mut self) -> &mut [Node] {
        &mut self.nodes
    }

    /// The `weight` and the `enabled` flag of each link.
    pub fn links_mut(&mut self) -> impl Iterator<Item = (&mut Weight, &mut bool)> {
        self.links.iter_mut().map(|link| (&mut link.weight, &mut link.enabled))
    }

    /// The indices of the nodes that are not outputs.
    pub fn hidden_nodes(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nodes.len()).filter(|&node| !self.outputs.contains(&(node as u8)))
    }

    /// Adds a link.
    pub fn connect(&mut self, link: Link) -> Result<(), CppnError> {
        match link.from {
            _ if usize::from(link.to) >= self.nodes.len() => return Err(CppnError::NotFound),
            Source::Input(input) if input >= self.inputs => return Err(CppnError::NotFound),
            Source::Node(node) if node >= link.to => return Err(CppnError::InvalidLink),
            _ => {}
        }
        match self.links.binary_search_by_key(&(link.to, link.from), |other| (other.to, other.from)) {
            Ok(_) => Err(CppnError::InvalidLink),
            Err(index) => self.links.insert(index, link).map_err(|_| CppnError::Full),
        }
    }

    /// Removes the link with this index in [`Cppn::links`].
    pub fn disconnect(&mut self, index: usize) -> Result<Link, CppnError> {
        (index < self.links.len()).then(|| self.links.remove(index)).ok_or(CppnError::NotFound)
    }

    /// Inserts a hidden node with no links at `index`. The indices of later nodes increase by one.
    pub fn insert_node(&mut self, index: usize, node: Node) -> Result<(), CppnError> {
        if index > self.nodes.len() {
            return Err(CppnError::NotFound);
        }
        self.nodes.insert(index, node).map_err(|_| CppnError::Full)?;
        self.renumber(|old| old + u8::from(usize::from(old) >= index));
        Ok(())
    }

    /// Removes the hidden node at `index` and its links. The indices of later nodes decrease by one.
    pub fn remove_node(&mut self, index: usize) -> Result<(), CppnError> {
        if !self.hidden_nodes().any(|hidden| hidden == index) {
            return Err(CppnError::NotFound);
        }
        self.nodes.remove(index);
        let index = index as u8;
        self.links.retain(|link| link.to != index && link.from != Source::Node(index));
        self.renumber(|old| old - u8::from(old > index));
        Ok(())
    }

    /// Disables the link with this index and routes it through `node`: with weight 1 into the node,
    /// and the old weight out of it.
    pub fn split_link(&mut self, index: usize, node: Node) -> Result<(), CppnError> {
        let old = *self.links.get(index).ok_or(CppnError::NotFound)?;
        if self.links.len() + 2 > MAX_LINKS {
            return Err(CppnError::Full);
        }
        self.insert_node(old.to.into(), node)?;
        self.links[index].enabled = false;
        self.connect(Link { weight: Weight::ONE, enabled: true, ..old })?;
        self.connect(Link { from: Source::Node(old.to), to: old.to + 1, weight: old.weight, enabled: true })
    }

    /// `map_index` must preserve the nodes' order, so that the links stay sorted.
    fn renumber(&mut self, map_index: impl Fn(u8) -> u8) {
        self.outputs.iter_mut().for_each(|output| *output = map_index(*output));
        for link in &mut self.links {
            link.to = map_index(link.to);
            if let Source::Node(node) = &mut link.from {
                *node = map_index(*node);
            }
        }
    }
}
