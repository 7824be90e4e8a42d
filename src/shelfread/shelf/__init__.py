"""From words to the shelf: prices, barcodes, products and shopping lists."""
