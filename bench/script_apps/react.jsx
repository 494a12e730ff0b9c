import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Route, Routes, useParams } from "react-router";

function useData(path) {
  const [data, setData] = useState(null);
  useEffect(() => {
    setData(null);
    fetch(path).then((response) => response.json()).then(setData);
  }, [path]);
  return data;
}

function Article() {
  const article = useData(`/data/${useParams().name ?? "home"}.json`);
  if (!article) return <p>Loading…</p>;
  return (
    <article>
      <title>{article.title}</title>
      <h1>{article.title}</h1>
      {article.sections.map(({ heading, text }) => (
        <section key={heading}>
          <h2>{heading}</h2>
          <p>{text}</p>
        </section>
      ))}
    </article>
  );
}

function App() {
  const menu = useData("/data/menu.json") ?? [];
  return (
    <>
      <nav>{menu.map(({ name, title }) => <Link key={name} to={`/pages/${name}`}>{title} </Link>)}</nav>
      <main>
        <Routes>
          <Route index element={<Article />} />
          <Route path="pages/:name" element={<Article />} />
        </Routes>
      </main>
    </>
  );
}

createRoot(document.getElementById("root")).render(<BrowserRouter><App /></BrowserRouter>);
