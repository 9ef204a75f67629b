# Prints the key of a Mix project for score_edges.py:
#   elixir tracer.exs FOLDER [EXTRA.ex...]
# The extra files are dependencies that compiling needs. Macros and what they generate are left out.

defmodule Key do
  @calls [:remote_function, :imported_function]
  @modules [:defmodule, :defimpl, :defprotocol]
  @functions [:def, :defp, :defdelegate]

  def trace({kind, meta, module, name, arity}, env) when kind in @calls do
    :ets.insert(:calls, {{env.file, meta[:line], meta[:column], name}, {module, name, arity}})
    :ok
  end

  def trace({:local_function, meta, name, arity}, env) do
    trace({:remote_function, meta, env.module, name, arity}, env)
  end

  def trace({:on_module, _, _}, env) do
    :ets.insert(:modules, {env.module, env.file})

    for {name, arity} <- Module.definitions_in(env.module) do
      {:v1, _, meta, _} = Module.get_definition(env.module, {name, arity})
      :ets.insert(:functions, {{env.module, name, arity}, {env.file, meta[:line], name}})
    end

    :ok
  end

  def trace(_, _), do: :ok

  def main([folder | extra]) do
    root = Path.expand(folder)
    files = Path.wildcard("#{root}/**/*.ex")
    for table <- [:calls, :modules, :functions], do: :ets.new(table, [:bag, :public, :named_table])
    Mix.start()
    Code.require_file("mix.exs", root)
    Code.compiler_options(tracers: [Key], parser_options: [columns: true])
    {:ok, _, _} = Kernel.ParallelCompiler.compile(files ++ extra, return_diagnostics: true)
    trees = Map.new(files, &{&1, parse(&1)})
    extents = for {file, tree} <- trees, pair <- extents(file, tree), into: %{}, do: pair
    IO.puts("path\tline\tname\tdef_path\tdef_line\tdef_first\tdef_last\texpr_line")

    for file <- files,
        text = file |> File.read!() |> String.split("\n"),
        {name, meta} <- sites(trees[file]),
        meta[:column] && written?(text, name, meta),
        [{_, function}] <- [:ets.lookup(:calls, {file, meta[:line], meta[:column], name})],
        [path | lines] <- targets(function, files, extents) do
      site = [Path.relative_to(file, root), meta[:line], name]
      Enum.join(site ++ [Path.relative_to(path, root) | lines] ++ [meta[:line]], "\t")
    end
    |> Enum.uniq()
    |> Enum.each(&IO.puts/1)
  end

  defp parse(file), do: Code.string_to_quoted!(File.read!(file), columns: true, token_metadata: true)

  # The parser makes up calls for `map[key]` and for interpolation.
  defp written?(text, name, meta) do
    text |> Enum.at(meta[:line] - 1) |> String.slice((meta[:column] - 1)..-1//1) |> String.starts_with?("#{name}")
  end

  defp targets({module, _, _} = function, files, extents) do
    if Enum.any?(:ets.lookup(:modules, module), &(elem(&1, 1) in files)),
      do: for({_, at} <- :ets.lookup(:functions, function), extents[at], do: extents[at]),
      else: [["-", 0, 0, 0]]
  end

  # Operators and captures such as `&name/1` are not sites.
  defp sites(tree) do
    tree
    |> Macro.prewalk(fn node -> with {:&, _, [{:/, _, [_, arity]}]} when is_integer(arity) <- node, do: nil end)
    |> Macro.prewalker()
    |> Enum.flat_map(fn
      {{:., _, [_, name]}, meta, _} -> [{name, meta}]
      {name, meta, arguments} when is_atom(name) and is_list(arguments) -> [{name, meta}]
      _ -> []
    end)
    |> Enum.filter(fn {name, _} -> Macro.classify_atom(name) == :identifier and not Macro.operator?(name, 2) end)
  end

  # Maps each clause to the extent of all the clauses of its name and arity.
  defp extents(file, tree) do
    for {kind, _, arguments} when kind in @modules and is_list(arguments) <- Macro.prewalker(tree),
        {{name, _}, all} <- Enum.group_by(clauses(arguments, nil), &elem(&1, 0)),
        [{_, line, first, _} | _] = all,
        {_, clause_line, _, _} <- all do
      {{file, clause_line, name}, [file, line, first, all |> List.last() |> elem(3)]}
    end
  end

  # `above` is the line of the first attribute in front of the node.
  defp clauses({kind, meta, [head | _]} = node, above) when kind in @functions do
    case with({:when, _, [call, _]} <- head, do: call) do
      {name, _, parameters} when is_atom(name) ->
        [{{name, length(parameters || [])}, meta[:line], above || meta[:line], last_line(node)}]

      _ ->
        []
    end
  end

  defp clauses({kind, _, _}, _) when kind in [:quote | @modules], do: []
  defp clauses({_, _, arguments}, _), do: clauses(arguments, nil)
  defp clauses({_, value}, _), do: clauses(value, nil)

  defp clauses(nodes, _) when is_list(nodes) do
    Enum.flat_map_reduce(nodes, nil, fn
      {:@, meta, [{name, _, _}]}, above when name in [:doc, :spec, :impl, :deprecated] -> {[], above || meta[:line]}
      node, above -> {clauses(node, above), nil}
    end)
    |> elem(0)
  end

  defp clauses(_, _), do: []

  defp last_line(node) do
    for {_, meta, _} <- Macro.prewalker(node), part <- [meta, meta[:end], meta[:closing], meta[:end_of_expression]] do
      part[:line] || 0
    end
    |> Enum.max()
  end
end

Key.main(System.argv())
