// Parts have numbers for names, so a graph's own text is only ever in labels.

#include "Picture.h"
#include "Words.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::draw {

static constexpr size_t kMaxLabelLength = 40;
static constexpr size_t kMaxNotes = 4;
static constexpr StringRef kHighlight = "#ffd966";
static constexpr StringRef kFaintHighlight = "#fff2cc";

namespace {

struct Style {
  StringRef shape, style, fill, line;
};

class DotWriter {
public:
  DotWriter(edit::Editor &editor, raw_ostream &out)
      : editor(editor), out(out) {}

  void write(Picture &picture);

private:
  void writePart(Part &part, unsigned indent);
  void writeEdges(ArrayRef<Edge> edges);

  edit::Editor &editor;
  raw_ostream &out;
  /// The number of each shape that has been written.
  DenseMap<Part *, size_t> numbers;
  size_t boxes = 0;
};

} // namespace

static Style getStyle(Part::Kind kind) {
  // clang-format off
  constexpr Style kStyles[] = {
      /*Op=*/       {"box",     "filled,rounded", "#ffffff", "#555555"},
      /*Terminal=*/ {"ellipse", "filled",         "#e3f4e1", "#4f8a4b"},
      /*Control=*/  {"hexagon", "filled",         "#ffffff", "#3d6fb4"},
      /*Scope=*/    {"box3d",   "filled",         "#0000000d", "#999999"},
      /*Loop=*/     {"box3d",   "filled",         "#e4eefb", "#3d6fb4"},
      /*Body=*/     {"box3d",   "filled",         "#f4edf9", "#8e6bb0"}};
  // clang-format on
  return kStyles[kind];
}

static std::string inSmallType(StringRef text) {
  return R"(<font point-size="10" color="#666666">)" +
         escape(text, kMaxLabelLength) + "</font>";
}

/// The heading of an open box is one line.
static std::string getLabel(const Part &part) {
  SmallVector<std::string> lines;
  if (!part.title.empty())
    lines.push_back("<b>" + escape(part.title, kMaxLabelLength) + "</b>");
  if (!part.name.empty() && part.name != part.title)
    lines.push_back(escape(part.name, kMaxLabelLength));
  if (part.isOpen)
    return llvm::join(lines, "  ");
  if (part.isBox())
    lines.push_back(inSmallType(std::to_string(part.ops) + " ops"));
  // Short notes share a line.
  SmallVector<std::string> notes;
  for (const std::string &note : part.notes)
    if (!notes.empty() &&
        notes.back().size() + note.size() < kMaxLabelLength / 2)
      notes.back() += ", " + note;
    else
      notes.push_back(note);
  if (notes.size() > kMaxNotes) {
    notes.resize(kMaxNotes);
    notes.back() = "…";
  }
  llvm::append_range(lines, llvm::map_range(notes, inSmallType));
  return llvm::join(lines, "<br/>");
}

void DotWriter::writePart(Part &part, unsigned indent) {
  Style style = getStyle(part.kind);
  std::string label = getLabel(part);
  label = label.empty() ? "\"\"" : "<" + label + ">";
  if (part.isOpen) {
    out.indent(indent) << "subgraph cluster" << boxes++ << " {\n";
    out.indent(indent + 2) << "graph [label=" << label << ", fillcolor=\""
                           << style.fill << "\", color=\"" << style.line
                           << "\"]\n";
    for (Part *child : part.children)
      writePart(*child, indent + 2);
    out.indent(indent) << "}\n";
    return;
  }
  if (part.highlights > 0)
    style.fill = part.highlights < part.ops ? kFaintHighlight : kHighlight;
  size_t number = numbers.try_emplace(&part, numbers.size()).first->second;
  out.indent(indent) << 'n' << number << " [label=" << label
                     << ", shape=" << style.shape << ", style=\"" << style.style
                     << "\", fillcolor=\"" << style.fill << "\", color=\""
                     << style.line << "\"]\n";
}

void DotWriter::writeEdges(ArrayRef<Edge> edges) {
  auto findShape = [&](Part *part) {
    while (!numbers.contains(part))
      part = part->parent;
    return numbers[part];
  };
  // Those between the same two shapes are one line.
  struct Bundle {
    llvm::SmallSetVector<Value, 1> tensors;
    bool isBack = true;
  };
  llvm::MapVector<std::pair<size_t, size_t>, Bundle> bundles;
  for (const Edge &edge : edges) {
    std::pair ends(findShape(edge.from), findShape(edge.to));
    if (ends.first == ends.second)
      continue;
    Bundle &bundle = bundles[ends];
    bundle.isBack &= edge.kind == Edge::Back;
    if (edge.tensor)
      bundle.tensors.insert(edge.tensor);
  }

  for (auto &[ends, bundle] : bundles) {
    auto [from, to] = ends;
    // Graphviz lays a back edge out best as a forward one with its head behind.
    if (bundle.isBack)
      std::swap(from, to);
    out << "  n" << from << " -> n" << to << " [";
    if (bundle.isBack)
      out << R"(dir=back, color="#3d6fb4", )";
    if (bundle.tensors.empty())
      out << "style=dashed";
    else if (bundle.tensors.size() > 1)
      out << "label=\" " << bundle.tensors.size() << " tensors\", penwidth=2";
    else
      out << "label=\" " << describeBriefly(editor.getType(bundle.tensors[0]))
          << '"';
    out << "]\n";
  }
}

void DotWriter::write(Picture &picture) {
  out << R"(digraph {
  graph [fontname=Helvetica, fontsize=11, labeljust=l, style="filled,rounded", nodesep=0.25, ranksep=0.2, newrank=true]
  node [fontname=Helvetica, fontsize=11, height=0.3, margin="0.12,0.05"]
  edge [fontname=Helvetica, fontsize=9, fontcolor="#555555", color="#777777", arrowsize=0.6]
)";
  for (Part *part : picture.root().children)
    writePart(*part, 2);
  writeEdges(picture.edges);
  out << "}\n";
}

void writeDot(edit::Editor &editor, const DotOptions &options,
              raw_ostream &stream) {
  Picture picture;
  survey(editor, options, picture);
  collapse(picture, std::clamp<int64_t>(options.maxOps, 0, INT32_MAX));
  DotWriter(editor, stream).write(picture);
}

} // namespace mlir::graft::draw
