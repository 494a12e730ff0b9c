project = "Harbour"
extensions = ["sphinx_design"]
